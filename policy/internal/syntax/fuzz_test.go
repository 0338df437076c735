package syntax

import "testing"

func addSeeds(f *testing.F) {
	for canonical, others := range spellings {
		for _, text := range append(others, canonical) {
			f.Add(text)
		}
	}
	f.Add("# a\n- a: # b\n  - workers: # c\n    # d\n    - set: # e\n    affinity:\n    - x # f\n  # g\n\n# h\n")
}

func FuzzParse(f *testing.F) {
	addSeeds(f)
	for _, mistake := range mistakes {
		f.Add(mistake.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		script, found := parseText(text)
		for _, d := range found {
			if d.File != "f" || d.Message == "" || d.Line < 1 || d.Column < 1 {
				t.Fatalf("%#v lacks a place or a message", d)
			}
		}
		if found.HasErrors() {
			return
		}
		if len(script.Tags) == 0 {
			t.Fatal("a script without tags was accepted")
		}
		for _, tag := range script.Tags {
			if len(tag.Blocks) == 0 {
				t.Fatalf("tag %q was accepted without blocks", tag.Name)
			}
			for _, block := range tag.Blocks {
				if len(block.Items) == 0 || block.Controller == "" && block.Tolerance != TolerateAll {
					t.Fatalf("the block %+v was accepted", block)
				}
			}
		}
	})
}

func FuzzFormat(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		if _, found := parseText(text); !found.HasErrors() {
			checkFormat(t, text)
		}
	})
}
