package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/bench/internal/peers"
	"github.com/bulkhead-run/bulkhead/bench/internal/race"
	"github.com/bulkhead-run/bulkhead/bench/internal/report"
	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/kubetest"
	"github.com/bulkhead-run/bulkhead/internal/proc"
)

const kubernetesConfig = `
plugin "kubernetes" { command = [%q] }
backend "pods" {
  plugin = "kubernetes"
  pool { warm = 0 }
  config {
    kubeconfig    = %q
    image         = %q
    runtime_class = %q
  }
}`

// podBench has a host whose pods run this machine's bash, and the GNU tar that kubectl cp needs.
type podBench struct {
	host    *host.Host
	scratch string
	// made counts the folders that have been adopted or copied to.
	made int
}

func benchKubernetes(scratch string) error {
	if kubetest.Dir() == "" {
		race.Note("Kubernetes was not timed: run this suite under .ci/testbed/with-kubernetes.")
		return nil
	}
	if err := kubetest.Build(scratch, "bulkhead", "bulkhead-agent", "bulkhead-kubernetes"); err != nil {
		return err
	}
	size, err := copyTree(filepath.Join(scratch, "tree"))
	if err != nil {
		return err
	}
	h, err := openBuilt(scratch, fmt.Sprintf(kubernetesConfig,
		filepath.Join(scratch, "bulkhead-kubernetes"), kubetest.Kubeconfig(), kubetest.Hollow, kubetest.HostUsr), host.NetworkOptions{})
	if err != nil {
		return err
	}
	defer h.Close()
	b, tree := &podBench{host: h, scratch: scratch}, filepath.Join(scratch, "tree")
	about := fmt.Sprintf("%d files, %d MB", treeFiles, size/1e6)
	return errors.Join(
		b.warmExec("A warm `echo hi`", b.newDir(), "echo hi", 10), b.costs("an empty workspace"),
		b.warmExec("The same, with nothing changed among "+about, tree, "echo hi", 2), b.costs("that and one of "+about),
		b.warmExec("An exec that changes one of those files", tree, "echo >>fmt/print.go", 0),
		b.firstTransfer("A first transfer of "+about, tree), b.newPod(),
	)
}

func (b *podBench) newDir() string {
	b.made++
	dir := filepath.Join(b.scratch, strconv.Itoa(b.made))
	_ = os.Mkdir(dir, 0o755) // The exec in it would fail.
	return dir
}

// podOf returns the pod of a workspace, and starts it if need be.
func (b *podBench) podOf(dir string) (string, error) {
	result, err := b.host.Exec(context.Background(), host.Request{Dir: dir, Source: "true"})
	if err != nil {
		return "", err
	}
	return result.Facts["pod"], nil
}

func (b *podBench) warmExec(title, dir, script string, target float64) error {
	pod, err := b.podOf(dir)
	if err != nil {
		return err
	}
	_, err = race.Run(title, ours(b.host, host.Request{Dir: dir, Source: script}), race.Contender{
		Name: "`kubectl exec` on the same pod", Target: target,
		Run: running("", "kubectl", "exec", pod, "--container", "sandbox", "--", "bash", "-c", "cd /workspace; "+script),
	})
	return err
}

// firstTransfer gives each run a new pod that is already up, and files that are already on the disk.
func (b *podBench) firstTransfer(title, tree string) error {
	inNewPod := func(transfer func(dir, pod string) (string, time.Duration, error)) func() (string, time.Duration, error) {
		return func() (string, time.Duration, error) {
			dir := b.newDir()
			pod, err := b.podOf(dir)
			if err == nil {
				_, err = peers.Output("", "sync")
			}
			if err != nil {
				return "", 0, err
			}
			_, took, err := transfer(dir, pod)
			if err != nil {
				return "", 0, err
			}
			arrived, err := peers.Output("", "kubectl", "exec", pod, "--container", "sandbox", "--",
				"bash", "-c", "find /workspace/tree -type f -exec cat {} + | wc -c")
			return arrived, took, err
		}
	}
	_, err := race.Run(title, race.Contender{Name: "Bulkhead", Run: inNewPod(func(dir, _ string) (string, time.Duration, error) {
		if err := os.Rename(tree, dir+"/tree"); err != nil {
			return "", 0, err
		}
		defer func() { _ = os.Rename(dir+"/tree", tree) }() // The next run would fail.
		return ours(b.host, host.Request{Dir: dir, Source: "true"}).Run()
	})}, race.Contender{Name: "`kubectl cp`", Target: 1, Run: inNewPod(func(_, pod string) (string, time.Duration, error) {
		return running("", "kubectl", "cp", "--container", "sandbox", tree, pod+":/workspace/tree")()
	})})
	return err
}

func (b *podBench) newPod() error {
	_, err := race.Run("The first exec in a workspace, with no warm pod", race.Contender{
		Name: "Bulkhead", Run: func() (string, time.Duration, error) {
			return ours(b.host, host.Request{Dir: b.newDir(), Source: "echo hi"}).Run()
		},
	})
	return err
}

// costs prints what the idle sandboxes take of the host, which the node shares here.
func (b *podBench) costs(of string) error {
	const idle = 3 * time.Second
	var workers []int
	for _, pid := range proc.Descendants(os.Getpid()) {
		if program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid)); strings.HasSuffix(program, "bulkhead-kubernetes") {
			workers = append(workers, pid)
		}
	}
	before := proc.Measure(workers)
	time.Sleep(idle)
	after := proc.Measure(workers)
	race.Note("Idle, the workers of %s have %s MiB of their own in all, and took %d ms of CPU in %s.",
		of, report.Figure(float64(after.Memory)/(1<<20)), (after.CPU - before.CPU).Milliseconds(), idle)
	return nil
}
