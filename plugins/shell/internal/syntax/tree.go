// Package syntax parses bash into the tree that the interpreter walks.
//
// It reads as bash does: source is bytes, one complete command is parsed at a time with the aliases and options of
// that moment, and arithmetic, subscripts and backquotes stay text until they run. A tree is never changed once it is
// returned, so concurrent subshells share it.
package syntax

// List is commands that run one after another.
type List []*Stmt

// Stmt is a command with its redirections.
type Stmt struct {
	Command   Command
	Redirects []*Redirect
	Line      int
}

// Command is a pointer to one of the command types of this package.
type Command interface{ print(*printer) }

// Simple is assignments and words. Either may be missing.
type Simple struct {
	Assigns []*Assign
	Words   []*Word
}

// Assign is name=value, name[index]=value or name=(elements). As an element of an array it has no name, and without
// an index it is an ordinary word.
type Assign struct {
	Raw    string
	Name   string
	Index  *Word
	Append bool
	// Exactly one of Value and Array is set.
	Value *Word
	Array *Array
}

// Array is the (elements) of a compound assignment.
type Array struct{ Elements []*Assign }

// Pipeline is several stages, or any number of them after ! or time.
type Pipeline struct {
	Stages                   []*Stmt
	Negated, Timed, Portable bool
}

// AndOr is commands joined by && and ||.
type AndOr struct {
	Stmts []*Stmt
	// Or[i] says that || comes before Stmts[i].
	Or []bool
}

// Background is a command followed by &.
type Background struct{ Stmt *Stmt }

// Coprocess is coproc [name] command.
type Coprocess struct {
	Name string
	Stmt *Stmt
}

// Group is { body; }.
type Group struct{ Body List }

// Subshell is ( body ).
type Subshell struct{ Body List }

// If is an if with its elif and else branches.
type If struct {
	Branches []Branch
	Else     List
}

// Branch is a condition and what it guards.
type Branch struct{ Condition, Body List }

// While is a while or an until loop.
type While struct {
	Branch
	Until bool
}

// For is a for or a select loop over words.
type For struct {
	Name   string
	Words  []*Word
	Body   List
	Select bool
}

// ArithmeticFor is for ((init; condition; step)).
type ArithmeticFor struct {
	Init, Condition, Step *Word
	Body                  List
}

// Case is a case command.
type Case struct {
	Word  *Word
	Items []CaseItem
}

// CaseItem is one clause of a Case. End is ";;", ";&" or ";;&".
type CaseItem struct {
	Patterns []*Word
	Body     List
	End      string
}

// Function defines a function.
type Function struct {
	Name *Word
	Body *Stmt
}

// Arithmetic is ((expression)) as a command, and $((expression)) as a part of a word.
type Arithmetic struct{ Expression *Word }

// Test is [[ ... ]] or one of its terms. Op is "&&", "||", "!" or "(" with Terms, or else an operator with Words.
type Test struct {
	Op    string
	Terms []*Test
	Words []*Word
}

// Redirect is one redirection.
type Redirect struct {
	// FD is the descriptor written before the operator, or -1. Variable is the name in {name}>.
	FD       int
	Variable string
	Op       string
	// Word is the target, or the delimiter of a here-document, whose text is Body.
	Word, Body *Word
}

// Word is one word before expansion.
type Word struct {
	Raw   string
	Parts []Part
	// Plain says that the word always expands to the one field Text.
	Plain bool
	Text  string
	// Braces holds the offsets in Raw of the unquoted '{', ',' and '}', if there may be a brace expansion.
	Braces []int
	// Assignment says that the word is a name=value argument of a builtin such as declare, and is not split.
	// If the value is compound it is Array, and Parts end at the '='.
	Assignment bool
	Array      *Array
	// Element says that the word is a name[subscript] after unset or [[ -v, whose subscript is expanded only once.
	Element bool
}

// Part is a pointer to one of the parts of a word.
type Part interface{ part() }

// Literal is text, with its quotes and escapes already removed.
type Literal struct {
	Text   string
	Quoted bool
}

// DoubleQuoted is "parts".
type DoubleQuoted struct{ Parts []Part }

// Tilde is ~ or ~user where the shell expands it.
type Tilde struct{ User string }

// CommandSubstitution is $(body).
type CommandSubstitution struct{ Body List }

// Backquoted is `source`.
type Backquoted struct{ Source string }

// ProcessSubstitution is <(body), or >(body) if Output.
type ProcessSubstitution struct {
	Body   List
	Output bool
}

// Invalid is an expansion that fails with Message if it is ever reached.
type Invalid struct{ Message string }

// Parameter is $name or ${...}.
type Parameter struct {
	Name  string
	Index *Word
	// All is '@' or '*' for $@, $*, ${name[@]} and ${name[*]}.
	All              byte
	Length, Indirect bool
	// Op is an operator as written, such as "-", "##", "//", ":" or "@Q", or "names" for ${!prefix*}.
	Op string
	// Colon says that "-", "=", "?" or "+" treats an empty value as unset.
	Colon bool
	// Arg follows the operator. Arg2 is a replacement or a length, or nil.
	Arg, Arg2 *Word
}

func (*Literal) part()             {}
func (*DoubleQuoted) part()        {}
func (*Tilde) part()               {}
func (*CommandSubstitution) part() {}
func (*Backquoted) part()          {}
func (*ProcessSubstitution) part() {}
func (*Invalid) part()             {}
func (*Parameter) part()           {}
func (*Arithmetic) part()          {}
