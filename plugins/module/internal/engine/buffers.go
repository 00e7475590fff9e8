package engine

import (
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
)

// MaxBuffer is the length of the longest ArrayBuffer.
const MaxBuffer = 1<<31 - 1

// NewBuffer returns an ArrayBuffer and its bytes, all of which the caller must fill.
func (vm *VM) NewBuffer(n int) (Value, []byte) {
	if n > MaxBuffer {
		vm.Abort(ErrOutOfMemory)
	}
	data := lib.Xjs_malloc_rt(vm.tls, vm.rt, lib.Tsize_t(max(n, 1)))
	release := freeBuffer
	buffer := lib.XJS_NewArrayBuffer(vm.tls, vm.ctx, data, lib.Tsize_t(n), *(*uintptr)(unsafe.Pointer(&release)), 0, 0)
	return Value{buffer}, sliceAt[byte](data, n)
}

func freeBuffer(tls *libc.TLS, rt, _, data uintptr) { lib.Xjs_free_rt(tls, rt, data) }

// Bytes returns the content of an ArrayBuffer or a view of one, and nil for anything else. It is valid until
// JavaScript next runs.
func (vm *VM) Bytes(v Value) []byte {
	switch class := v.class(); {
	case class == lib.EJS_CLASS_ARRAY_BUFFER || class == lib.EJS_CLASS_SHARED_ARRAY_BUFFER:
		return bufferBytes(v.pointer())
	case class >= lib.EJS_CLASS_UINT8C_ARRAY && class <= lib.EJS_CLASS_DATAVIEW:
		view := at[lib.TJSTypedArray](internals(v.pointer()))
		whole := bufferBytes(view.Fbuffer)
		start, end := int(view.Foffset), int(view.Foffset)+int(view.Flength)
		if view.Ftrack_rab != 0 {
			end = len(whole)
		}
		if start > end || end > len(whole) {
			return nil
		}
		return whole[start:end:end]
	default:
		return nil
	}
}

func bufferBytes(object uintptr) []byte {
	buffer := at[lib.TJSArrayBuffer](internals(object))
	if buffer.Fdetached != 0 {
		return nil
	}
	return sliceAt[byte](buffer.Fdata, int(buffer.Fbyte_length))
}
