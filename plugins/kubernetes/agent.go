package kubernetes

import (
	"debug/elf"
	"fmt"
	"os"
	"slices"
)

// agentFile is the program that each pod is sent.
type agentFile struct {
	path string
	// arch is in the spelling of the nodes' label.
	arch string
}

// inspectAgent makes sure that the program can start in any image.
func inspectAgent(path string) (*agentFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("find the agent: %w", err)
	}
	defer file.Close()
	program, err := elf.NewFile(file)
	if err != nil {
		return nil, fmt.Errorf("the agent %s is not a program for Linux", path)
	}
	if slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return nil, fmt.Errorf("the agent %s is not static", path)
	}
	switch program.Machine {
	case elf.EM_X86_64:
		return &agentFile{path, "amd64"}, nil
	case elf.EM_AARCH64:
		return &agentFile{path, "arm64"}, nil
	default:
		return nil, fmt.Errorf("the agent %s is for neither amd64 nor arm64", path)
	}
}
