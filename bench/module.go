package main

import (
	"embed"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bulkhead-run/bulkhead"
	"github.com/bulkhead-run/bulkhead/bench/internal/peers"
	"github.com/bulkhead-run/bulkhead/bench/internal/race"
	"github.com/bulkhead-run/bulkhead/bench/internal/report"
	"github.com/bulkhead-run/bulkhead/host"
)

const (
	zodPackage     = "zod@4.6.7"
	workerdPackage = "workerd@1.20261117.1"
)

//go:embed module
var moduleFiles embed.FS

// moduleBench holds what the races of the module suite share. Its folder is every contender's working directory.
type moduleBench struct {
	host *host.Host
	node *peers.Resident
	dir  string
}

// benchModule times the module backend beside Node and workerd.
func benchModule(scratch string) error {
	installed, err := peers.NPM(zodPackage, workerdPackage)
	if err != nil {
		return err
	}
	b := moduleBench{dir: filepath.Join(scratch, "files")}
	if err := b.lay(installed); err != nil {
		return err
	}
	if b.host, err = bulkhead.Open(host.Options{DataDir: filepath.Join(scratch, "data")}); err != nil {
		return err
	}
	defer b.host.Close()
	if b.node, err = peers.StartResident(peers.Command(b.dir, "node", "module/node.mjs")); err != nil {
		return err
	}
	defer b.node.Close()
	if err := b.freshRuntime(installed); err != nil {
		return err
	}
	if err := b.importZod(); err != nil {
		return err
	}
	if _, err := b.programs("bulk", "50 MB: ", 0.5); err != nil {
		return err
	}
	ratios, err := b.programs("compute", "Computation: ", 0)
	if err == nil {
		race.Note("Computation takes %s times as long as in Node, as a geometric mean.", report.Figure(race.GeometricMean(ratios)))
	}
	return err
}

// lay writes the programs, zod, and 50 MB of text that compresses about as a log does.
func (b *moduleBench) lay(installed string) error {
	if err := os.CopyFS(b.dir, moduleFiles); err != nil {
		return err
	}
	const zod = "node_modules/zod"
	if err := os.CopyFS(filepath.Join(b.dir, zod), os.DirFS(filepath.Join(installed, zod))); err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for i := 0; len(text) < 50e6; i++ {
		text = fmt.Appendf(text, "%d %s /api/items/%d?session=%x took %d ms\n",
			1700000000+i/7, []string{"GET", "PUT", "POST"}[random.IntN(3)], random.IntN(5000), random.Uint32(), random.IntN(900))
	}
	return os.WriteFile(filepath.Join(b.dir, "data.txt"), text, 0o600)
}

func (b *moduleBench) ours(source string) race.Contender {
	return ours(b.host, host.Request{Kind: "module", Dir: b.dir, Source: source})
}

func (b *moduleBench) inThread(source string, target float64) race.Contender {
	run := b.node.Asking(map[string]any{"thread": source})
	return race.Contender{Name: "a Node worker thread", Run: run, Target: target}
}

func (b *moduleBench) freshRuntime(installed string) error {
	const source = `export default () => ({ sum: [1, 2, 3].reduce((a, b) => a + b) })`
	server, err := startWorkerd(filepath.Join(installed, "node_modules/.bin/workerd"), filepath.Join(b.dir, "module"))
	if err != nil {
		return err
	}
	defer server.close()
	_, err = race.Run("A fresh runtime for each call", b.ours(source),
		race.Contender{Name: "workerd's Dynamic Worker", Run: server.running(source), Target: 10},
		b.inThread(source, 30))
	return err
}

func (b *moduleBench) importZod() error {
	const source = `import { z } from "zod"; export default () => z.object({ name: z.string() }).parse({ name: "Ada" })`
	_, err := race.Run("Importing zod again", b.ours(source), b.inThread(source, 4))
	return err
}

// programs races each program in a folder against Node's main thread, and returns our time over Node's for each.
func (b *moduleBench) programs(folder, title string, target float64) (ratios []float64, err error) {
	names, err := fs.Glob(moduleFiles, "module/"+folder+"/*.mjs")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		us := b.ours(fmt.Sprintf("export { default } from %q", "./"+name))
		node := race.Contender{Name: "Node, warm", Run: b.node.Asking(map[string]any{"file": name}), Target: target}
		medians, err := race.Run(title+strings.TrimSuffix(path.Base(name), ".mjs"), us, node)
		if err != nil {
			return nil, err
		}
		ratios = append(ratios, medians.Ratio(us.Name, node.Name))
	}
	return ratios, nil
}
