//go:build external && linux

package oracle

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

const (
	// roleVariable is set for every process of a Trial's node.
	roleVariable = "CTRDLINT_ORACLE_NODE"
	nodeRole     = "oracle-node"
	// NetworkPlugin is the type of a CNI plugin that the node has. It only reports an address.
	NetworkPlugin = "oracle"
)

// PlayRole must start TestMain. On a Trial's node the test binary is also the first process, the CNI plugins
// and a wrapper of runc, by the name under which it runs. Anywhere else PlayRole returns at once.
func PlayRole() {
	if os.Getenv(roleVariable) == "" {
		return
	}
	var err error
	switch role := filepath.Base(os.Args[0]); {
	case role == nodeRole && os.Getpid() == 1:
		err = runNode(os.Args[1])
	case role == "runc":
		err = wrapRunc()
	default:
		_, err = fmt.Fprint(os.Stdout,
			`{"cniVersion": "1.0.0", "interfaces": [{"name": "eth0"}], "ips": [{"interface": 0, "address": "127.0.0.9/8"}]}`)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(sandboxFailed)
	}
	os.Exit(0)
}

// wrapRunc takes out of a spec what needs cgroup controllers or more privilege, and then becomes runc.
func wrapRunc() error {
	if at := slices.Index(os.Args, "--bundle"); at >= 0 {
		name := filepath.Join(os.Args[at+1], "config.json")
		spec, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		spec = without(without(spec, "linux", "resources"), "process", "oomScoreAdj", "rlimits")
		if err := os.WriteFile(name, spec, 0o600); err != nil {
			return err
		}
	}
	return syscall.Exec(Tools+"/real-runc", os.Args, os.Environ())
}

// without deletes fields of one section of a JSON object.
func without(object []byte, section string, fields ...string) []byte {
	var outer, inner map[string]json.RawMessage
	if json.Unmarshal(object, &outer) != nil || json.Unmarshal(outer[section], &inner) != nil {
		return object
	}
	for _, field := range fields {
		delete(inner, field)
	}
	outer[section], _ = json.Marshal(inner)
	object, _ = json.Marshal(outer)
	return object
}

// pauseProgram returns a static amd64 program that waits for ever. At 129 bytes it costs a pull nothing.
func pauseProgram() []byte {
	const base, headerSize, segmentSize = 0x400000, 64, 56
	code := []byte{0xb8, syscall.SYS_PAUSE, 0, 0, 0, 0x0f, 0x05, 0xeb, 0xf7} // mov eax, pause; syscall; jmp back
	size := uint64(headerSize + segmentSize + len(code))
	var program bytes.Buffer
	_ = binary.Write(&program, binary.LittleEndian, elf.Header64{
		Ident: [16]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)},
		Type:  uint16(elf.ET_EXEC), Machine: uint16(elf.EM_X86_64), Version: uint32(elf.EV_CURRENT),
		Entry: base + headerSize + segmentSize, Phoff: headerSize, Ehsize: headerSize, Phentsize: segmentSize, Phnum: 1,
	})
	_ = binary.Write(&program, binary.LittleEndian, elf.Prog64{
		Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_X), Vaddr: base, Filesz: size, Memsz: size, Align: 0x1000,
	})
	return append(program.Bytes(), code...)
}
