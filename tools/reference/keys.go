package main

import (
	"cmp"
	"slices"

	"tappet/internal/source"
)

// keyTable leaves out the column of defaults if no key has one.
func keyTable(keys []source.KeyInfo) string {
	rows := [][]string{{"Key", "Takes", "Default", "Meaning"}}
	for _, key := range keys {
		if key.Required {
			key.Default = "required"
		}
		rows = append(rows, []string{code(key.Name), key.Takes, cmp.Or(key.Default, "none"), key.Doc})
	}
	if !slices.ContainsFunc(keys, func(k source.KeyInfo) bool { return k.Default != "" || k.Required }) {
		for i, row := range rows {
			rows[i] = slices.Delete(row, 2, 3)
		}
	}
	return table(rows)
}
