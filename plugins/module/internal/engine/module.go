package engine

import (
	"slices"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
)

// Module is an ES module. It lasts until the VM is reset.
type Module uintptr

// Import is one import or re-export statement of a module.
type Import struct {
	Specifier string
	// Names are the exports that it asks for. All says that it needs every one, and Forwards that it is `export *`.
	Names         []string
	All, Forwards bool
}

// The engine links a module's imports as it compiles it, and a failure half way leaves pointers to freed modules. So
// the engine is given a placeholder for each, and the owner binds the real ones once the whole graph has loaded.
const (
	placeholderName = "placeholder"
	// unloadedName belongs to no module, so that the engine asks the loader about every dynamic import.
	unloadedName = "unloaded"
)

type moduleState struct {
	deferring           bool
	referrer, specifier string
	// synthetic holds how to get the exports of each synthetic module that has yet to run.
	synthetic  map[Module]func() error
	initialize uintptr
}

func (s *moduleState) reset() { *s = moduleState{initialize: s.initialize} }

func (vm *VM) hookModules() {
	state := &vm.modules
	normalize := func(tls *libc.TLS, ctx, referrer, specifier, _ uintptr) uintptr {
		name := placeholderName
		if !state.deferring {
			name, state.referrer, state.specifier = unloadedName, libc.GoString(referrer), libc.GoString(specifier)
		}
		copied := lib.Xjs_mallocz(tls, ctx, lib.Tsize_t(len(name)+1))
		copy(sliceAt[byte](copied, len(name)), name)
		return copied
	}
	load := func(_ *libc.TLS, _, _, _ uintptr) uintptr {
		module, err := vm.hooks.Import(state.referrer, state.specifier)
		if err != nil {
			vm.throw(err)
			return 0
		}
		return uintptr(module)
	}
	state.initialize = callback(vm, func(_ *libc.TLS, _, module uintptr) int32 {
		if err := state.synthetic[Module(module)](); err != nil {
			vm.throw(err)
			return -1
		}
		return 0
	})
	lib.XJS_SetModuleLoaderFunc(vm.tls, vm.rt, callback(vm, normalize), callback(vm, load), 0)
	vm.NewSynthetic(placeholderName, nil, nil)
}

func (vm *VM) deferImports(module Value) {
	vm.modules.deferring = true
	lib.XJS_ResolveModule(vm.tls, vm.ctx, module.raw)
	vm.modules.deferring = false
}

func (m Module) definition() *lib.TJSModuleDef { return at[lib.TJSModuleDef](uintptr(m)) }

func (m Module) requests() []lib.TJSReqModuleEntry {
	d := m.definition()
	return sliceAt[lib.TJSReqModuleEntry](d.Freq_module_entries, int(d.Freq_module_entries_count))
}

func (m Module) value() Value { return tagged(lib.EJS_TAG_MODULE, uint64(m)) }

// Imports lists what a module imports, in order.
func (vm *VM) Imports(m Module) []Import {
	d := m.definition()
	imports := make([]Import, d.Freq_module_entries_count)
	for i, request := range m.requests() {
		imports[i].Specifier = vm.atomString(request.Fmodule_name)
	}
	want := func(index int32, name lib.TJSAtom, all bool) {
		if i := &imports[index]; all {
			i.All = true
		} else {
			i.Names = append(i.Names, vm.atomString(name))
		}
	}
	for _, e := range sliceAt[lib.TJSImportEntry](d.Fimport_entries, int(d.Fimport_entries_count)) {
		want(e.Freq_module_idx, e.Fimport_name, e.Fis_star != 0)
	}
	for _, e := range sliceAt[lib.TJSExportEntry](d.Fexport_entries, int(d.Fexport_entries_count)) {
		if e.Fexport_type == lib.EJS_EXPORT_TYPE_INDIRECT {
			want(*(*int32)(unsafe.Pointer(&e.Fu)), e.Flocal_name, e.Flocal_name == lib.EJS_ATOM__star_)
		}
	}
	for _, e := range sliceAt[lib.TJSStarExportEntry](d.Fstar_export_entries, int(d.Fstar_export_entries_count)) {
		want(e.Freq_module_idx, 0, true)
		imports[e.Freq_module_idx].Forwards = true
	}
	return imports
}

// Bind says which module answers one of a module's imports. All must be bound before it runs.
func (vm *VM) Bind(m Module, index int, target Module) { m.requests()[index].Fmodule = uintptr(target) }

// NewSynthetic makes a module with the given exports, whose values export returns when its turn to run comes.
func (vm *VM) NewSynthetic(name string, names []string, export func(name string) (Value, error)) Module {
	cName := cString(vm, name)
	m := Module(lib.XJS_NewCModule(vm.tls, vm.ctx, cName, vm.modules.initialize))
	vm.heap.free(cName)
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	for _, name := range names {
		cName := cString(vm, name)
		lib.XJS_AddModuleExport(vm.tls, vm.ctx, uintptr(m), cName)
		vm.heap.free(cName)
	}
	if vm.modules.synthetic == nil {
		vm.modules.synthetic = map[Module]func() error{}
	}
	vm.modules.synthetic[m] = func() error {
		for _, name := range names {
			v, err := export(name)
			if err != nil {
				return err
			}
			cName := cString(vm, name)
			lib.XJS_SetModuleExport(vm.tls, vm.ctx, uintptr(m), cName, v.raw)
			vm.heap.free(cName)
		}
		return nil
	}
	vm.deferImports(m.value())
	return m
}

// Meta returns a module's import.meta.
func (vm *VM) Meta(m Module) Value { return Value{lib.XJS_GetImportMeta(vm.tls, vm.ctx, uintptr(m))} }

// Evaluate links and runs a module, and returns the promise of its end.
func (vm *VM) Evaluate(m Module) (Value, error) {
	return vm.check(lib.XJS_EvalFunction(vm.tls, vm.ctx, vm.Dup(m.value()).raw))
}

// Namespace returns the exports of a module that has been linked.
func (vm *VM) Namespace(m Module) (Value, error) {
	return vm.check(lib.XJS_GetModuleNamespace(vm.tls, vm.ctx, uintptr(m)))
}

// SetNamespace gives a module that has yet to be linked an object to serve as its namespace, and consumes that.
func (m Module) SetNamespace(namespace Value) { m.definition().Fmodule_ns = namespace.raw }

// Running reports whether the module, or one that it depends on, is in the middle of its synchronous run.
func (m Module) Running() bool {
	// The status is the last of four one-byte fields after the initialiser.
	const statusOffset = unsafe.Offsetof(lib.TJSModuleDef{}.Finit_func) + 8 + 3
	seen := map[Module]bool{m: true}
	for queue := []Module{m}; len(queue) > 0; queue = queue[1:] {
		if *at[uint8](uintptr(queue[0]) + statusOffset) == lib.EJS_MODULE_STATUS_EVALUATING {
			return true
		}
		for _, request := range queue[0].requests() {
			if next := Module(request.Fmodule); !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	return false
}
