package scaling

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

const (
	// headerWithin is how many bytes may come before the header's first column name.
	headerWithin = 1 << 16
	maxFileBytes = 1 << 30
)

// headerPattern finds the separator beside the one column that all the trace's files have.
var headerPattern = regexp.MustCompile(`(?i)hashfunction[" ]*([,;\t|])|([,;\t|])[" ]*hashfunction`)

// table reads a CSV file of the trace, also as a spreadsheet saves it.
type table struct {
	*csv.Reader
	source *io.LimitedReader
	header []string
}

func openTable(r io.Reader) (*table, error) {
	source := &io.LimitedReader{R: r, N: maxFileBytes + 1}
	buffered := bufio.NewReaderSize(source, headerWithin)
	start, err := buffered.Peek(headerWithin)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if bytes.IndexByte(start, 0) >= 0 {
		return nil, errors.New("it is not UTF-8 text: unpack it, or save it as CSV in UTF-8")
	}
	match := headerPattern.FindSubmatchIndex(start)
	if match == nil {
		return nil, errors.New("it has no header with the column HashFunction and others")
	}
	if !bytes.Contains(start, []byte("\n")) && bytes.Contains(start, []byte("\r")) {
		return nil, errors.New("its lines end in a bare carriage return: save it with LF or CRLF")
	}
	t := &table{Reader: csv.NewReader(buffered), source: source}
	t.Comma = rune(start[max(match[2], match[4])])
	t.FieldsPerRecord = -1
	if bytes.HasPrefix(start, []byte("\ufeff")) {
		_, _ = buffered.Discard(len("\ufeff"))
	}
	for t.column("HashFunction") < 0 {
		if t.header, err = t.next(); errors.Is(err, io.EOF) {
			return nil, errors.New("it has no header with the column HashFunction and others")
		} else if err != nil {
			return nil, err
		}
	}
	return t, nil
}

// next returns the next row that is not empty, without the empty cells at its end.
func (t *table) next() (row []string, err error) {
	for len(row) == 0 && err == nil {
		row, err = t.Read()
		for i := range row {
			row[i] = strings.TrimSpace(row[i])
		}
		for len(row) > 0 && row[len(row)-1] == "" {
			row = row[:len(row)-1]
		}
	}
	if t.source.N == 0 {
		return nil, fmt.Errorf("it is larger than %d bytes", maxFileBytes)
	}
	return row, err
}

// each visits the rows, and puts the line in front of an error.
func (t *table) each(visit func(row []string) error) error {
	for {
		row, err := t.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if len(row) > len(t.header) {
			err = fmt.Errorf("it has %d cells, and the header %d", len(row), len(t.header))
		} else {
			err = visit(row)
		}
		if err != nil {
			line, _ := t.FieldPos(0)
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
}

func (t *table) column(name string) int {
	return slices.IndexFunc(t.header, func(heading string) bool { return strings.EqualFold(heading, name) })
}

// cell is empty for a column that the header or the row lacks.
func cell(row []string, column int) string {
	if column < 0 || column >= len(row) {
		return ""
	}
	return row[column]
}
