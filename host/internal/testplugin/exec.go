package testplugin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// Exec runs steps that are separated by " ; ". Each is a word and its argument. A step that fails ends the exec with 1.
func (b *backend) Exec(ctx context.Context, req *sdk.Request) (result sdk.Result, err error) {
	for step := range strings.SplitSeq(req.Source, " ; ") {
		word, arg, _ := strings.Cut(step, " ")
		switch word {
		case "exit":
			result.ExitCode = number(arg)
		case "value":
			result.Value = req.Input
		case "break":
			return result, errors.New("the engine seized")
		default:
			if err := b.behave(ctx, req, word, arg); err != nil {
				fmt.Fprint(req.Stderr, err)
				return sdk.Result{ExitCode: 1}, nil
			}
		}
	}
	return result, nil
}

func (b *backend) behave(ctx context.Context, req *sdk.Request, word, arg string) (err error) {
	switch word {
	case "print":
		_, err = io.WriteString(req.Stdout, arg)
	case "warn":
		_, err = io.WriteString(req.Stderr, arg)
	case "pid":
		_, err = fmt.Fprintln(req.Stdout, os.Getpid())
	case "size":
		_, err = fmt.Fprint(req.Stdout, len(req.Source))
	case "cat":
		_, err = io.Copy(req.Stdout, req.Stdin)
	case "count":
		n, _ := io.Copy(io.Discard, req.Stdin)
		_, err = fmt.Fprint(req.Stdout, n)
	case "cwd":
		_, err = io.WriteString(req.Stdout, req.Cwd)
	case "env":
		_, err = io.WriteString(req.Stdout, strings.Join(req.Env, "\n"))
	case "own-env":
		_, err = io.WriteString(req.Stdout, strings.Join(os.Environ(), "\n"))
	case "own-stdin":
		_, err = io.Copy(req.Stdout, os.Stdin)
	case "log":
		req.Log.Info("the plugin says " + arg + os.Getenv("LICENCE"))
		fmt.Fprintln(os.Stderr, "stray text", os.Getenv("LICENCE"))
	case "sleep":
		select {
		case <-time.After(time.Duration(number(arg)) * time.Millisecond):
		case <-ctx.Done():
		}
	case "wait":
		<-ctx.Done()
	case "pull":
	case "write", "read", "mkdir", "remove", "rename", "fill":
		return useFiles(req, word, arg)
	default:
		return b.misbehave(ctx, req, word, arg)
	}
	return err
}

func useFiles(req *sdk.Request, word, arg string) error {
	name, text, _ := strings.Cut(arg, " ")
	switch word {
	case "write":
		return req.Files.WriteFile(name, []byte(text), 0o644)
	case "mkdir":
		return req.Files.MkdirAll(name, 0o755)
	case "remove":
		return req.Files.RemoveAll(name)
	case "rename":
		return req.Files.Rename(name, text)
	case "fill":
		return req.Files.WriteFile(name, make([]byte, number(text)), 0o644)
	default:
		content, err := req.Files.ReadFile(name)
		_, _ = req.Stdout.Write(content)
		return err
	}
}

var hoard [][]byte

// misbehave pays no heed to ctx unless it has to.
func (b *backend) misbehave(ctx context.Context, req *sdk.Request, word, arg string) error {
	switch word {
	case "spin":
		for {
			runtime.Gosched()
		}
	case "hang":
		time.Sleep(time.Hour)
	case "stop":
		return exec.Command("sh", "-c", "kill -STOP $PPID").Run()
	case "crash":
		go panic("the plugin blew up")
		time.Sleep(time.Hour)
	case "leak":
		for {
			hoard = append(hoard, bytes.Repeat([]byte{1}, 1<<20))
		}
	case "hoard":
		hoard = append(hoard, bytes.Repeat([]byte{1}, number(arg)<<20))
		return nil
	case "flood":
		for chunk := bytes.Repeat([]byte("0123456789"), 5000); ; {
			_, _ = req.Stdout.Write(chunk)
		}
	case "spill":
		return spill(ctx, filepath.Join(b.binding.Mounts[0].Source, "spill"))
	case "sh":
		cmd := exec.Command("sh", "-c", arg)
		cmd.Dir = b.binding.Mounts[0].Source
		return cmd.Run()
	}
	return fmt.Errorf("no step is called %q", word)
}

// spill writes around the confined file system, as a native guest would.
func spill(ctx context.Context, path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for i, chunk := 0, make([]byte, 1<<20); i < 512 && ctx.Err() == nil && err == nil; i++ {
		_, err = file.Write(chunk)
	}
	return err
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
