package scaling

// Result is what one run measured. Overload is the time in which some function was granted less CPU than it wanted.
type Result struct {
	// Utilisation is the CPU of kept instances over that of the workers, averaged over the run, and over overload alone.
	Utilisation         float64          `json:"utilisation_percent"`
	OverloadUtilisation float64          `json:"overload_utilisation_percent"`
	Overload            float64          `json:"overload_percent"`
	Functions           []FunctionResult `json:"functions"`
}

// FunctionResult is one function's part of a Result. Calls that still wait at the end are in none of its figures.
type FunctionResult struct {
	Name    string `json:"name"`
	Tenant  string `json:"tenant,omitempty"`
	Calls   int    `json:"calls"`
	Refused int    `json:"refused"`
	// Met counts refused calls as misses. WaitMS leaves them out, and is at the target's percentile.
	Met    float64 `json:"met_percent"`
	WaitMS float64 `json:"wait_ms"`
	// Wanted and Instances are means over the run.
	Wanted    float64 `json:"wanted"`
	Instances float64 `json:"instances"`
	// OverloadCPU is its part of the workers' CPU during overload.
	OverloadCPU float64 `json:"overload_cpu_percent"`
	Starts      int     `json:"starts"`
	Ends        int     `json:"ends"`
	// Problem is what the last round found wrong with the target.
	Problem  string   `json:"problem,omitempty"`
	Timeline []Sample `json:"timeline"`
}

func (s *simulation) result(scenario Scenario, overloadedSeconds int) Result {
	capacity := float64(scenario.Workers) * cores(scenario.CPU)
	result := Result{Overload: percent(float64(overloadedSeconds), float64(60*scenario.Minutes))}
	for _, f := range s.functions {
		calls := len(f.waits) + f.refused
		samples := float64(len(f.samples))
		r := FunctionResult{
			Name:        f.Name,
			Tenant:      f.Tenant,
			Calls:       calls,
			Refused:     f.refused,
			Starts:      f.starts,
			Ends:        f.ends,
			Timeline:    f.samples,
			Met:         percent(float64(f.met), float64(calls)),
			WaitMS:      percentile(f.waits, s.Target.Percentile),
			OverloadCPU: percent(f.overloadCores, capacity*float64(overloadedSeconds)),
		}
		if f.problem != nil {
			r.Problem = f.problem.Error()
		}
		for _, sample := range f.samples {
			r.Wanted += sample.Wanted / samples
			r.Instances += sample.Instances / samples
			result.Utilisation += percent(sample.Cores, capacity*samples)
		}
		result.OverloadUtilisation += r.OverloadCPU
		result.Functions = append(result.Functions, r)
	}
	return result
}

func percent(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return 100 * part / whole
}
