package source

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// MaxSize is the size, in bytes, of the largest file, and of a script's files together.
const MaxSize = 8 << 20

var errTooLarge = errors.New("it is larger than 8 MiB")

// ReadFile reads a regular file of at most MaxSize bytes, and names it by its path.
// UTF-16 becomes UTF-8, so that the text survives being sent as JSON.
func ReadFile(path string) (File, Diagnostics) {
	data, err := readRegular(path)
	if err != nil {
		return File{Name: path}, Unreadable(path, err)
	}
	return File{Name: path, Text: fromUTF16(string(data))}, nil
}

// Unreadable describes a failure to read a file or folder.
func Unreadable(path string, err error) Diagnostics {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	var found Diagnostics
	found.Errorf(Pos{File: path}, "", "cannot be read: %v", err)
	return found
}

func readRegular(path string) ([]byte, error) {
	// Look first, since merely opening a device can act on it.
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("it is a folder, not a file")
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > MaxSize:
		return nil, errTooLarge
	}
	// The file may be swapped or grow after that look, hence O_NONBLOCK and the second limit.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if len(data) > MaxSize {
		return nil, errTooLarge
	}
	return data, err
}
