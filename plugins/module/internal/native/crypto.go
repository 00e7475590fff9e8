package native

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"crypto/subtle"
	"errors"
	"hash"

	"github.com/bulkhead-run/bulkhead/plugins/module/internal/engine"
)

// hashNamed returns nil for a name that it does not know.
func hashNamed(name string) func() hash.Hash {
	switch name {
	case "md5":
		return md5.New
	case "sha1":
		return sha1.New
	case "sha224":
		return sha256.New224
	case "sha256":
		return sha256.New
	case "sha384":
		return sha512.New384
	case "sha512":
		return sha512.New
	case "sha512-224":
		return sha512.New512_224
	case "sha512-256":
		return sha512.New512_256
	case "sha3-224":
		return func() hash.Hash { return sha3.New224() }
	case "sha3-256":
		return func() hash.Hash { return sha3.New256() }
	case "sha3-384":
		return func() hash.Hash { return sha3.New384() }
	case "sha3-512":
		return func() hash.Hash { return sha3.New512() }
	default:
		return nil
	}
}

var errNoDigest = errors.New("Digest method not supported") //nolint:staticcheck // These are Node's words.

func (h *Host) cryptoFunctions() map[string]engine.Func {
	onHash := func(op func(digest hash.Hash, a engine.Args) (any, error)) engine.Func {
		return func(a engine.Args) (any, error) {
			digest, ok := h.handles[a.Int(0)].(hash.Hash)
			if !ok {
				return nil, errStaleHandle
			}
			return op(digest, a)
		}
	}
	return map[string]engine.Func{
		"newHash": h.newHash,
		"updateHash": onHash(func(digest hash.Hash, a engine.Args) (any, error) {
			return nil, h.inSteps(a.Bytes(1), digest.Write)
		}),
		"copyHash": onHash(func(digest hash.Hash, _ engine.Args) (any, error) {
			cloner, ok := digest.(hash.Cloner)
			if !ok {
				return nil, errors.ErrUnsupported
			}
			clone, err := cloner.Clone()
			return h.keep(clone), err
		}),
		"finishHash": onHash(func(digest hash.Hash, a engine.Args) (any, error) {
			delete(h.handles, a.Int(0))
			return digest.Sum(nil), nil
		}),
		"pbkdf2": h.pbkdf2,
		"fillRandom": func(a engine.Args) (any, error) {
			return nil, h.inSteps(h.vm.Bytes(a.Value(0)), rand.Read)
		},
		"equalInConstantTime": func(a engine.Args) (any, error) {
			return subtle.ConstantTimeCompare(a.Bytes(0), a.Bytes(1)) == 1, nil
		},
	}
}

// newHash makes an HMAC if it is given a key.
func (h *Host) newHash(a engine.Args) (any, error) {
	create := hashNamed(a.String(0))
	switch {
	case create == nil:
		return nil, errNoDigest
	case a.Value(1).IsNullish():
		return h.keep(create()), nil
	default:
		return h.keep(hmac.New(create, a.Bytes(1))), nil
	}
}

// pbkdf2 is written out, as RFC 8018 has it, because the standard library's can't be stopped part way.
func (h *Host) pbkdf2(a engine.Args) (any, error) {
	create := hashNamed(a.String(4))
	if create == nil {
		return nil, errNoDigest
	}
	mac := hmac.New(create, a.Bytes(0))
	buffer, key := h.vm.NewBuffer(int(max(a.Int(3), 0)))
	clear(key)
	var round []byte
	for block := uint32(1); len(key) > 0; block++ {
		round = append(append(round[:0], a.Bytes(1)...), byte(block>>24), byte(block>>16), byte(block>>8), byte(block))
		for range a.Int(2) {
			h.vm.Poll()
			mac.Reset()
			mac.Write(round)
			round = mac.Sum(round[:0])
			subtle.XORBytes(key, key, round)
		}
		key = key[min(mac.Size(), len(key)):]
	}
	return buffer, nil
}
