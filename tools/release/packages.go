package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"tappet/internal/cli"
)

const nfpm = "github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0"

// makePackage writes the .deb or .rpm of the programs in dir.
func makePackage(path, dir, version, goarch string) error {
	root := cli.Root()
	if err := errors.Join(
		root.GenBashCompletionFileV2(filepath.Join(dir, "tappet.bash"), true),
		root.GenFishCompletionFile(filepath.Join(dir, "tappet.fish"), true),
		root.GenZshCompletionFile(filepath.Join(dir, "tappet.zsh")),
	); err != nil {
		return err
	}
	cmd := exec.Command("go", "run", nfpm, "package", "--config", "tools/release/linux/nfpm.yaml", "--target", path)
	cmd.Env = append(os.Environ(), "BUILD="+dir, "ARCH="+goarch, "VERSION="+packageVersion(version),
		"SOURCE_DATE_EPOCH="+strconv.FormatInt(modified.Unix(), 10))
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("nfpm: %w\n%s", err, output)
	}
	return nil
}

// packageVersion is in a form that both dpkg and rpm take, and sort in the right order.
func packageVersion(version string) string {
	switch match := releaseNumber.FindStringSubmatch(version); {
	case match == nil:
		return "0+" + punctuation.Replace(version)
	case match[2] == "":
		return match[1]
	case commitsSince.MatchString(match[2]):
		return match[1] + "+" + punctuation.Replace(match[2][1:])
	default:
		return match[1] + "~" + punctuation.Replace(match[2][1:])
	}
}

var (
	releaseNumber = regexp.MustCompile(`^v?(\d+(?:\.\d+)+)([+-].+)?$`)
	// commitsSince is what "git describe" adds after a release. Anything else comes before it, as rc1 does.
	commitsSince = regexp.MustCompile(`^(\+|-\d+-g|-dirty)`)
	punctuation  = strings.NewReplacer("-", ".", "_", ".")
)
