package syntax

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tappet/internal/source"
)

func TestPiecesReadAsTheWholeDoes(t *testing.T) {
	canonical := slices.Sorted(maps.Keys(spellings))
	odd := []string{
		"# a comment", "", "---", "  followup: fail", "followup: fail", "- followup: fail", "  - workers: [x]",
		"- q:\n  - workers: [\"w", "- r\"]", "- b: [{workers: [w]},", "- {workers: [v]}]", "- l: |",
		"- anchored: &blocks [{workers: [w]}]", "- aliased: *blocks", "- Default: [{workers: [w]}]",
		"- default: [{workers: [w]}]", "- x: [{workers: [w]}]\n  y: [{workers: [w]}]",
	}
	for _, text := range canonical {
		odd = append(odd, spellings[text]...)
	}
	for _, mistake := range mistakes {
		if len(mistake.text) < 1000 {
			odd = append(odd, mistake.text)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	var earlier Pieces
	var items []string
	readInPieces := 0
	for range 1500 {
		name := fmt.Sprint("t", random.IntN(40), ":")
		items = slices.Insert(items, random.IntN(len(items)+1),
			strings.Replace(canonical[random.IntN(len(canonical))], "a:", name, 1))
		if len(items) > 4 {
			i := random.IntN(len(items))
			items = slices.Delete(items, i, i+1)
		}
		texts := slices.Clone(items)
		for range random.IntN(3) {
			text := strings.Replace(odd[random.IntN(len(odd))], "a:", "other:", 1) + "\n"
			texts = slices.Insert(texts, random.IntN(len(texts)+1), text)
		}
		files := []source.File{{Name: "f", Text: strings.Join(texts, "")}}
		if cut := random.IntN(4 * len(texts)); cut < len(texts) {
			files = []source.File{
				{Name: "f", Text: strings.Join(texts[:cut], "")}, {Name: "g", Text: strings.Join(texts[cut:], "")},
			}
		}
		got, pieces := ParsePieces(files, earlier)
		if got == nil {
			continue
		}
		readInPieces++
		earlier = pieces
		want, diagnostics := Parse(files)
		if diff := cmp.Diff(want, got); diff != "" || len(diagnostics) > 0 {
			t.Fatalf("%q\n%s\n%s", files, diagnostics, diff)
		}
	}
	if readInPieces < 200 {
		t.Errorf("only %d scripts were read in pieces", readInPieces)
	}
}

func TestAnUnchangedTagIsNotReadAgain(t *testing.T) {
	const kept = "- a:\n  - workers: [w]\n  followup: fail\n"
	first, pieces := ParsePieces([]source.File{{Name: "f", Text: kept + "- b: [{workers: [w]}]\n"}}, nil)
	second, _ := ParsePieces([]source.File{{Name: "f", Text: kept + "- b: [{workers: [v]}]\n"}}, pieces)
	if first.Tags[0] != second.Tags[0] || second.Tags[1].Blocks[0].Items[0].Label != "v" {
		t.Errorf("got %+v and %+v", second.Tags[0], second.Tags[1])
	}
}
