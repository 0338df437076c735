// Release builds Tappet's archives, packages and their checksums. One commit and one Go version always give the same
// bytes.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

func main() {
	log.SetFlags(0)
	version := flag.String("version", "", "the version that the programs report, and that names the archives")
	platforms := flag.String("platforms", "linux/amd64,linux/arm64,darwin/arm64", "what to build for")
	out := flag.String("out", "dist", "the folder for the archives")
	flag.Parse()
	if !regexp.MustCompile(`^\w[\w.+-]*$`).MatchString(*version) {
		log.Printf("release: -version takes letters, digits and . + - _, not %q", *version)
		os.Exit(2)
	}
	if err := release(*version, strings.Split(*platforms, ","), *out); err != nil {
		log.Fatal("release: ", err)
	}
}

func release(version string, platforms []string, out string) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums strings.Builder
	for _, platform := range platforms {
		paths, err := releaseFor(platform, version, out)
		if err != nil {
			return fmt.Errorf("build for %s: %w", platform, err)
		}
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(data), filepath.Base(path))
			fmt.Println(path)
		}
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), []byte(sums.String()), 0o644)
}

// releaseFor returns the files that it has written.
func releaseFor(platform, version, out string) ([]string, error) {
	dir, err := os.MkdirTemp("", "tappet-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	goos, goarch, _ := strings.Cut(platform, "/")
	name := strings.Join([]string{"tappet", version, goos, goarch}, "_")
	archive, err := build(dir, name, version, goos, goarch)
	if err != nil {
		return nil, err
	}
	stem := filepath.Join(out, name)
	if err := os.WriteFile(stem+".tar.gz", archive, 0o644); err != nil || goos != "linux" {
		return []string{stem + ".tar.gz"}, err
	}
	err = errors.Join(makePackage(stem+".deb", dir, version, goarch), makePackage(stem+".rpm", dir, version, goarch))
	return []string{stem + ".tar.gz", stem + ".deb", stem + ".rpm"}, err
}

// build leaves the programs in dir, and returns their archive.
func build(dir, name, version, goos, goarch string) ([]byte, error) {
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags",
		"-s -w -X tappet/internal/cli/version.release="+version, "-o", dir+"/", "./cmd/...")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos,
		"GOARCH="+goarch, "GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-mod=readonly")
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, err
	}
	return pack(name, []entry{
		{"LICENSE", 0o644}, {"README.md", 0o644}, {dir + "/tappet", 0o755}, {dir + "/tappet-invoker", 0o755},
	})
}
