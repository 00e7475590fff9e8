package interp

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// maxPath is the length of the longest path that Linux takes.
const maxPath = 4096

func builtinCd(sh *shell, argv []string) int {
	flags, args, ok := sh.parseFlags(argv, "LPe")
	if !ok {
		return statusUsage
	}
	if len(args) > 1 {
		return sh.failf(1, "cd: too many arguments")
	}
	var dir string
	show := len(args) == 1 && args[0] == "-"
	if len(args) == 0 || show {
		name := "HOME"
		if show {
			name = "OLDPWD"
		}
		if dir, ok = sh.get(name); !ok {
			return sh.failf(1, "cd: %s not set", name)
		}
	} else {
		dir, show = sh.alongCdpath(args[0])
	}
	if !sh.changeDir("cd", dir, sh.wantsPhysical(flags)) {
		return 1
	}
	if show {
		return sh.print("cd", sh.dir+"\n")
	}
	return 0
}

func (sh *shell) wantsPhysical(flags flags) bool {
	return flags.last("LP") == 'P' || flags.last("LP") == 0 && sh.option(optPhysical)
}

func (sh *shell) alongCdpath(dir string) (found string, elsewhere bool) {
	if first, _, _ := strings.Cut(dir, "/"); first == "" || first == "." || first == ".." || sh.text("CDPATH") == "" {
		return dir, false
	}
	for base := range strings.SplitSeq(sh.text("CDPATH"), ":") {
		if candidate := cmp.Or(base, ".") + "/" + dir; sh.unaryTest("-d", candidate) {
			return candidate, base != ""
		}
	}
	return dir, false
}

func (sh *shell) changeDir(builtin, dir string, physical bool) bool {
	s := sh.system()
	logical, ok := sh.logicalPath(dir)
	resolved, err := s.physicalDir(logical)
	if physical || !ok || err != nil {
		resolved, err = s.physicalDir(cmp.Or(dir, "."))
		logical = resolved
	}
	if err != nil {
		sh.errorf("%s: %s: %s", builtin, dir, reason(err))
		return false
	}
	sh.dir, sh.files = logical, sh.files.At(resolved)
	return sh.set("OLDPWD", sh.text("PWD")) && sh.set("PWD", logical)
}

// logicalPath takes each ".." as undoing the name before it, which must be a directory.
func (sh *shell) logicalPath(dir string) (_ string, ok bool) {
	logical := sh.dir
	if path.IsAbs(dir) {
		logical = "/"
	}
	for element := range strings.SplitSeq(dir, "/") {
		if sh.poll(); len(logical) > maxPath || element == ".." && logical != sh.dir && !sh.unaryTest("-d", logical) {
			return "", false
		}
		logical = path.Join(logical, element)
	}
	if strings.HasPrefix(dir, "//") && !strings.HasPrefix(dir, "///") {
		return "/" + logical, true // POSIX keeps exactly two.
	}
	return logical, true
}

func builtinPwd(sh *shell, argv []string) int {
	flags, _, ok := sh.parseFlags(argv, "LP")
	switch {
	case !ok:
		return statusUsage
	case sh.wantsPhysical(flags):
		return sh.print("pwd", sh.files.Dir()+"\n")
	}
	return sh.print("pwd", sh.dir+"\n")
}

// directories returns the stack of pushd, with the working directory first.
func (sh *shell) directories() []string { return append([]string{sh.dir}, sh.dirStack...) }

func isStackIndex(text string) bool {
	_, err := strconv.Atoi(text)
	return err == nil && (text[0] == '+' || text[0] == '-')
}

// stackIndex reads +N, which counts from the top, or -N, which counts from the bottom.
func (sh *shell) stackIndex(text string) (index int, valid bool) {
	index, err := strconv.Atoi(text)
	if strings.HasPrefix(text, "-") {
		index += len(sh.dirStack)
	}
	return index, err == nil && index >= 0 && index <= len(sh.dirStack)
}

func (sh *shell) abbreviate(dir string) string {
	home := sh.text("HOME")
	if rest, ok := strings.CutPrefix(dir, home); ok && len(home) > 1 && (rest == "" || rest[0] == '/') {
		return "~" + rest
	}
	return dir
}

func builtinDirs(sh *shell, argv []string) int {
	dirs, first := sh.directories(), 0
	for _, arg := range withoutDashes(argv[1:]) {
		switch index, valid := sh.stackIndex(arg); {
		case isStackIndex(arg) && !valid:
			return sh.failf(1, "dirs: %s: directory stack index out of range", arg[1:])
		case isStackIndex(arg):
			dirs, first = sh.directories()[index:index+1], index
		case !slices.Contains([]string{"-c", "-l", "-p", "-v"}, arg):
			sh.errorf("dirs: %s: invalid option", arg)
			return sh.usage("dirs")
		}
	}
	if slices.Contains(argv, "-c") {
		sh.dirStack = nil
		return 0
	}
	separator := " "
	for i := range dirs {
		if !slices.Contains(argv, "-l") {
			dirs[i] = sh.abbreviate(dirs[i])
		}
		if slices.Contains(argv, "-v") {
			dirs[i], separator = fmt.Sprintf("%2d  %s", first+i, dirs[i]), "\n"
		} else if slices.Contains(argv, "-p") {
			separator = "\n"
		}
	}
	return sh.print("dirs", strings.Join(dirs, separator)+"\n")
}

// stackOperand reads the arguments of pushd or popd. The index is -1 unless the operand is +N or -N.
func (sh *shell) stackOperand(argv []string) (operand string, index int, stays bool, status int) {
	args := argv[1:]
	if stays = len(args) > 0 && args[0] == "-n"; stays {
		args = args[1:]
	}
	operands := withoutDashes(args)
	switch {
	case len(operands) == 0:
		return "", -1, stays, 0
	case isStackIndex(args[0]):
		index, valid := sh.stackIndex(args[0])
		if !valid {
			status = sh.failf(1, "%s: %s: directory stack index out of range", argv[0], args[0])
		}
		return args[0], index, stays, status
	case argv[0] == "popd" || len(args[0]) > 1 && args[0][0] == '-' && args[0] != "--":
		sh.errorf("%s: %s: invalid argument", argv[0], operands[0])
		return "", -1, stays, sh.usage(argv[0])
	case len(operands) > 1:
		return "", -1, stays, sh.failf(1, "pushd: too many arguments")
	}
	return operands[0], -1, stays, 0
}

func builtinPushd(sh *shell, argv []string) int {
	operand, index, stays, status := sh.stackOperand(argv)
	dirs := sh.directories()
	switch {
	case status != 0:
		return status
	case index >= 0:
		dirs = slices.Concat(dirs[index:], dirs[:index])
	case operand == "" && len(dirs) == 1:
		return sh.failf(1, "pushd: no other directory")
	case operand == "":
		dirs[0], dirs[1] = dirs[1], dirs[0]
	case stays:
		dirs = slices.Insert(dirs, 1, operand)
	case operand == "-":
		dirs = slices.Insert(dirs, 0, sh.text("OLDPWD"))
	default:
		operand, _ = sh.alongCdpath(operand)
		dirs = slices.Insert(dirs, 0, operand)
	}
	return sh.adoptStack("pushd", dirs, stays)
}

func builtinPopd(sh *shell, argv []string) int {
	_, index, stays, status := sh.stackOperand(argv)
	if status != 0 {
		return status
	}
	if len(sh.dirStack) == 0 {
		return sh.failf(1, "popd: directory stack empty")
	}
	if index <= 0 {
		index = oneIf(stays)
	}
	return sh.adoptStack("popd", slices.Delete(sh.directories(), index, index+1), index > 0)
}

func (sh *shell) adoptStack(builtin string, dirs []string, stays bool) int {
	if !stays && !sh.changeDir(builtin, dirs[0], sh.option(optPhysical)) {
		return 1
	}
	sh.dirStack = dirs[1:]
	return builtinDirs(sh, []string{"dirs"})
}
