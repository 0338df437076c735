package spec

import (
	"fmt"

	"tappet/internal/source"
)

// rules say which functions may have a key.
type rules = []source.Rule[Function]

var (
	onlyImage = source.Rule[Function]{
		Refuses: func(f *Function) bool { return f.Image == "" },
		Why:     "is only for an image",
		Doc:     "Only for an `image`.",
	}
	onlyCommandOrImage = source.Rule[Function]{
		Refuses: func(f *Function) bool { return f.Image == "" && len(f.Command) == 0 },
		Why:     "is only for a command or an image",
		Doc:     "Only for a `command` or an `image`.",
	}
	notForChain = source.Rule[Function]{
		Refuses: func(f *Function) bool { return len(f.Chain) > 0 },
		Why:     "is for a chain's steps, not for the chain",
		Doc:     "Not for a chain.",
	}
	notForLambda = source.Rule[Function]{
		Refuses: func(f *Function) bool { return f.Contract == ContractLambda },
		Why:     "has no use: a Lambda handler does not listen",
		Doc:     "Not for `lambda`.",
	}
)

func needsContract(contract Contract) source.Rule[Function] {
	return source.Rule[Function]{
		Refuses: func(f *Function) bool { return f.Contract != contract },
		Why:     fmt.Sprintf(`needs "contract: %s"`, contract),
		Doc:     fmt.Sprintf("Needs `contract: %s`.", contract),
	}
}
