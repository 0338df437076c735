// Package atomicfile writes files that neither a reader nor a crash ever finds half done.
package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write puts data at path, with exactly the given mode, in place of whatever was there. The folder must exist.
func Write(path string, data []byte, mode fs.FileMode) error {
	return Stream(path, mode, writeAll(data))
}

// Stream is Write for content that fill writes. If that fails, nothing is replaced.
func Stream(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	return place(path, fill, mode, os.Rename)
}

func writeAll(data []byte) func(io.Writer) error {
	return func(file io.Writer) error {
		_, err := file.Write(data)
		return err
	}
}

// Create is Write for a file that must be new. If it is not, the error matches fs.ErrExist.
func Create(path string, data []byte, mode fs.FileMode) error {
	return place(path, writeAll(data), mode, os.Link)
}

func place(path string, fill func(io.Writer) error, mode fs.FileMode, move func(from, to string) error) error {
	dir := filepath.Dir(path)
	temp, err := os.CreateTemp(dir, "."+filepath.Base(path)+".*")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	defer os.Remove(temp.Name())
	err = fill(temp)
	if err = errors.Join(err, temp.Chmod(mode), temp.Sync(), temp.Close()); err == nil {
		err = move(temp.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	syncDir(dir)
	return nil
}

// syncDir makes the new name outlast a power cut. Some file systems cannot, and the file is in place either way.
func syncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}
