package policy_test

import (
	"fmt"

	"tappet/policy"
)

func Example() {
	script, problems := policy.Parse(policy.File{Name: "policy.yaml", Text: `
- critical:
    - workers:
        - set: edge
    - workers:
        - wrk: cloud-1
  followup: fail
`})
	if problems.HasErrors() {
		fmt.Println(problems)
		return
	}
	topology := &policy.Topology{Workers: []policy.Worker{
		{Label: "edge-1", Sets: []string{"edge"}},
		{Label: "cloud-1"},
	}}
	plan := script.Plan("critical", topology, "")

	for _, full := range []string{"nobody", "edge-1"} {
		state := policy.State{Accepts: func(offer policy.Offer) bool { return offer.Worker != full }}
		fmt.Printf("with %s full, the call runs on %s\n", full, plan.Candidates(state)[0].Worker)
	}
	// Output:
	// with nobody full, the call runs on edge-1
	// with edge-1 full, the call runs on cloud-1
}

func ExampleDiagnostic() {
	_, problems := policy.Parse(policy.File{Name: "policy.yaml", Text: `
- critical:
    - workers: [edge-1]
      strategy: randon
`})
	for _, problem := range problems {
		if problem.Severity == policy.Error {
			fmt.Printf("line %d: %s\n", problem.Line, problem.Suggestion)
		}
	}
	// Output:
	// line 4: did you mean "random"?
}
