package node

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
)

const (
	defaultFrameLimit = 10
	// skippable is how many frames may be those of the error's own constructors.
	skippable = 8
)

// frame is one call in a stack.
type frame struct {
	function, file string
	line, column   int
}

// parseFrames reads up to limit of the engine's frames, and leaves out those of built-ins.
func (r *Runtime) parseFrames(list string, limit int) (frames []frame) {
	for text := range strings.Lines(list) {
		place, ok := strings.CutPrefix(strings.TrimSuffix(text, "\n"), "    at ")
		var f frame
		if name, inner, named := strings.Cut(place, " ("); named && !strings.HasPrefix(place, "/") {
			f.function, place = name, strings.TrimSuffix(inner, ")")
		}
		place, f.column = cutNumber(place)
		f.file, f.line = cutNumber(place)
		// Between execs, only the library runs, and its frames are the ones that explain a failure.
		if ok && f.line > 0 && (r.exec == nil || !strings.HasPrefix(f.file, libraryScheme)) {
			frames = append(frames, f)
		}
		if len(frames) >= limit {
			break
		}
	}
	return frames
}

func cutNumber(text string) (rest string, n int) {
	i := strings.LastIndexByte(text, ':')
	n, err := strconv.Atoi(text[i+1:])
	if i < 0 || err != nil {
		return text, 0
	}
	return text[:i], n
}

// stack writes a new error's frames as V8 does, and rewords the engine's own messages as V8's.
func (r *Runtime) stack(err engine.Value, list string, raised bool) string {
	if raised {
		r.reword(err, list)
		return r.formatStack(list, "")
	}
	class, failure := r.vm.Get(err, "constructor")
	r.vm.Discard(failure)
	name := r.vm.GetString(class, "name")
	r.vm.Free(class)
	return r.formatStack(list, name)
}

// formatStack leaves out the frames up to that of the function named above.
func (r *Runtime) formatStack(list, above string) string {
	limit := defaultFrameLimit
	if r.exec != nil {
		limit = r.exec.frameLimit
	}
	frames := r.parseFrames(list, limit+skippable)
	i := slices.IndexFunc(frames, func(f frame) bool { return f.function == above })
	if i >= 0 && i < skippable && above != "" {
		frames = frames[i+1:]
	}
	var text strings.Builder
	for _, f := range frames[:min(len(frames), limit)] {
		if r.exec != nil && r.exec.origins[f.file] != nil && !f.located() {
			f.line, f.column = r.exec.origins[f.file].Locate(f.line, f.column)
		}
		place := f.file + ":" + strconv.Itoa(f.line) + ":" + strconv.Itoa(f.column)
		if f.function != "" && !strings.HasPrefix(f.function, "<") {
			place = f.function + " (" + place + ")"
		}
		text.WriteString("\n    at " + place)
	}
	return text.String()
}

// located reports whether the frame is a place that Go gave, which is already in terms of the source.
func (f frame) located() bool { return f.function == "" }

func (r *Runtime) captureStack(a engine.Args) (any, error) {
	r.vm.SetStack(a.Value(0), r.formatStack(r.vm.Frames(), a.String(1)))
	return nil, nil
}

func (r *Runtime) frameLimit(a engine.Args) (any, error) {
	r.exec.frameLimit = int(min(max(a.Int(0), 0), 1000))
	return nil, nil
}

// callerText returns the guest's innermost call as it was written, if that fits on one line.
func (r *Runtime) callerText(engine.Args) (any, error) {
	for _, f := range r.parseFrames(r.vm.Frames(), 1) {
		if origin := r.exec.origins[f.file]; origin != nil {
			return origin.Call(f.line, f.column), nil
		}
	}
	return "", nil
}
