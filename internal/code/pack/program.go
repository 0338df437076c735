package pack

import (
	"debug/elf"
	"debug/macho"
	"path/filepath"

	"tappet/internal/spec"
)

// builtFor returns the machine, such as linux/amd64, that the function's program is compiled for.
// It is empty if the program is a script, or no part of the source.
func builtFor(root string, f spec.Function) string {
	words := f.Command
	if f.Image != "" {
		words = f.Args
	}
	if len(words) == 0 || !filepath.IsLocal(words[0]) || filepath.Base(words[0]) == words[0] {
		return ""
	}
	path := filepath.Join(root, words[0])
	if program, err := elf.Open(path); err == nil {
		defer program.Close()
		return map[elf.Machine]string{
			elf.EM_X86_64: "linux/amd64", elf.EM_AARCH64: "linux/arm64", elf.EM_RISCV: "linux/riscv64",
		}[program.Machine]
	}
	if program, err := macho.Open(path); err == nil {
		defer program.Close()
		return map[macho.Cpu]string{macho.CpuAmd64: "darwin/amd64", macho.CpuArm64: "darwin/arm64"}[program.Cpu]
	}
	return ""
}
