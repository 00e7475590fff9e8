package compile

import (
	"os"
	"reflect"
	"testing"
	"time"
)

func TestCacheOnDisk(t *testing.T) {
	dir := t.TempDir()
	saved := record{format: ESModule, usesMeta: true, bytecode: []byte("code"), sourceMap: []byte("map")}
	k := keyOf(Source{Name: "a", Text: []byte("text")})
	(&Cache{Dir: dir}).put(k, saved, true)
	if got, ok := (&Cache{Dir: dir}).get(k, true); !ok || !reflect.DeepEqual(got, saved) {
		t.Fatalf("another cache read %+v, want %+v", got, saved)
	}

	cache, whole := &Cache{Dir: dir}, saved.encode()
	for i := range whole {
		flipped := append([]byte(nil), whole...)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{whole[:i], flipped} {
			if err := os.WriteFile(cache.path(k), damaged, 0o600); err != nil {
				t.Fatal(err)
			}
			if _, ok := cache.get(k, true); ok {
				t.Fatalf("a file that is damaged at byte %d was used", i)
			}
		}
	}
}

func TestPruneRemovesTheOldest(t *testing.T) {
	cache := &Cache{Dir: t.TempDir()}
	for i := range byte(3) {
		cache.put(key{i}, record{}, true)
		if err := os.Chtimes(cache.path(key{i}), time.Time{}, time.Unix(int64(i), 0)); err != nil {
			t.Fatal(err)
		}
	}
	cache.prune(2 * diskBlock)
	cache.Forget()
	for i, want := range []bool{false, true, true} {
		if _, ok := cache.get(key{byte(i)}, true); ok != want {
			t.Errorf("record %d was kept: %v", i, ok)
		}
	}
}
