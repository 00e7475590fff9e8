package wire

// The kinds of record that package mirror uses, where the sandbox has only a copy of the files:
//
//	Files, then changes from either end → Receipt or Failure from the other
const (
	KindFiles Kind = iota + 32
	KindReceipt
)
