package sampler

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path"

	"github.com/prometheus/procfs"

	"graderd/internal/cpython"
)

// attach records all that the sampler will ever trust. It must run before the entry is imported.
func attach(target Target) (*python, error) {
	pid, record := target.Pid, target.Record
	release, _ := cpython.Named(target.Python) // it runs, so it is known
	// The open file is tied to this program's memory. After an exec it reads nothing, where the pid would
	// lead to a new heap with the entry's code at trusted addresses.
	file, err := os.OpenFile(fmt.Sprintf("/proc/%d/mem", pid), os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	p := &python{memory: memory{file: file}, Layout: release.Layout, native: target.Native, origins: map[uint64]origin{}}
	for i, codes := range p.items(record) {
		for _, code := range p.items(codes) {
			p.origins[code] = []origin{ours, standard}[i%2]
			if p.codeType == 0 {
				p.codeType = p.word(code + objectType)
			}
		}
	}
	// The entry can reach and drop any reference that Python holds. With a count that never falls to zero,
	// the record keeps its code objects alive, so that no code of the entry's can take over an address.
	if _, err := file.WriteAt([]byte{1}, int64(record+referenceCount+5)); err != nil {
		return nil, err
	}
	runtime, err := findRuntime(pid, p.codeType)
	if err != nil {
		return nil, err
	}
	p.thread = p.word(p.word(runtime+uint64(p.RuntimeInterpreter)) + uint64(p.InterpreterThreads))
	if origin, _ := p.look(); origin != ours {
		return nil, errors.New("its Python is not laid out like CPython " + release.Minor)
	}
	p.libraries, err = p.findLibraries(pid)
	return p, err
}

func (p *python) findLibraries(pid int) (libraries []library, _ error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return nil, err
	}
	mappings, err := process.ProcMaps()
	if err != nil {
		return nil, err
	}
	for _, m := range mappings {
		if !m.Perms.Execute {
			continue
		}
		l := library{name: path.Base(m.Pathname), start: uint64(m.StartAddr), end: uint64(m.EndAddr), offset: uint64(m.Offset)}
		if m.Inode == 0 { // the kernel's vDSO
			l.file = bytes.NewReader(p.fill(make(block, l.end-l.start), l.start))
		} else if l.file, err = os.Open(fmt.Sprintf("/proc/%d/map_files/%x-%x", pid, l.start, l.end)); err != nil {
			return nil, err
		}
		libraries = append(libraries, l)
	}
	return libraries, nil
}

// findRuntime returns the address of _PyRuntime, given that of PyCode_Type.
func findRuntime(pid int, codeType uint64) (uint64, error) {
	program, err := elf.Open(fmt.Sprintf("/proc/%d/exe", pid))
	if err != nil {
		return 0, err
	}
	defer program.Close()
	symbols, err := program.DynamicSymbols()
	addresses := map[string]uint64{}
	for _, symbol := range symbols {
		addresses[symbol.Name] = symbol.Value
	}
	return codeType - addresses["PyCode_Type"] + addresses["_PyRuntime"], err
}
