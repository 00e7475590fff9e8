package engine

import (
	"bytes"

	lib "modernc.org/libquickjs"
)

// Goal says how source is parsed.
type Goal int

// The goals. A library is a strict script whose functions do not keep their text.
const (
	Script Goal = iota
	ESModule
	Library
)

// Code is a compiled script or module.
type Code struct{ value Value }

// Compile parses source. A module's imports are left for [VM.Bind].
func (vm *VM) Compile(name string, source []byte, goal Goal) (Code, error) {
	flags, strip := int32(lib.MJS_EVAL_FLAG_COMPILE_ONLY), int32(0)
	switch goal {
	case ESModule:
		flags |= lib.MJS_EVAL_TYPE_MODULE
	case Library:
		flags, strip = flags|lib.MJS_EVAL_FLAG_STRICT, lib.MJS_STRIP_SOURCE
	}
	text, file := cString(vm, source), cString(vm, name)
	lib.XJS_SetStripInfo(vm.tls, vm.rt, strip)
	wasRaw := vm.rawStacks
	vm.modules.deferring, vm.rawStacks = true, true
	result := lib.XJS_Eval(vm.tls, vm.ctx, text, lib.Tsize_t(len(source)), file, flags)
	vm.modules.deferring, vm.rawStacks = false, wasRaw
	lib.XJS_SetStripInfo(vm.tls, vm.rt, 0)
	vm.heap.free(text)
	vm.heap.free(file)
	if result.Ftag == lib.EJS_TAG_EXCEPTION {
		return Code{}, vm.parseError()
	}
	return Code{Value{result}}, nil
}

// ParseError is a mistake in source. Lines and columns count from one.
type ParseError struct {
	Message      string
	Line, Column int
}

func (e *ParseError) Error() string { return e.Message }

// TooDeep reports whether the parser gave up on the source's nesting.
func (e *ParseError) TooDeep() bool { return e.Message == "stack overflow" }

func (vm *VM) parseError() *ParseError {
	thrown := Value{lib.XJS_GetException(vm.tls, vm.ctx)}
	position := func(name string) int {
		if v, _ := vm.Get(thrown, name); v.Float() >= 1 {
			return int(v.Float())
		}
		return 1
	}
	err := &ParseError{vm.GetString(thrown, "message"), position("lineNumber"), position("columnNumber")}
	vm.Free(thrown)
	return err
}

// Bytecode returns code that has not yet run in the form that Load reads.
func (vm *VM) Bytecode(code Code) ([]byte, error) {
	size := vm.alloc(8)
	written := lib.XJS_WriteObject(vm.tls, vm.ctx, size, code.value.raw, lib.MJS_WRITE_OBJ_BYTECODE)
	length := int(*at[lib.Tsize_t](size))
	vm.heap.free(size)
	if written == 0 {
		return nil, vm.caught()
	}
	bytecode := bytes.Clone(sliceAt[byte](written, length))
	lib.Xjs_free(vm.tls, vm.ctx, written)
	return bytecode, nil
}

// Load reads bytecode, which the engine trusts: it must never come from where a guest can write.
func (vm *VM) Load(bytecode []byte) (Code, error) {
	data := cString(vm, bytecode)
	result := lib.XJS_ReadObject(vm.tls, vm.ctx, data, lib.Tsize_t(len(bytecode)), lib.MJS_READ_OBJ_BYTECODE)
	vm.heap.free(data)
	v, err := vm.check(result)
	if err == nil && result.Ftag == lib.EJS_TAG_MODULE {
		vm.deferImports(v)
	}
	return Code{v}, err
}

// Module returns the code as a module, if it is one.
func (c Code) Module() (Module, bool) {
	return Module(c.value.pointer()), c.value.raw.Ftag == lib.EJS_TAG_MODULE
}

// RunScript runs a script, which it consumes, and returns the value of its last statement.
func (vm *VM) RunScript(script Code) (Value, error) {
	return vm.check(lib.XJS_EvalFunction(vm.tls, vm.ctx, script.value.raw))
}
