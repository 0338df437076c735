package policy

// State is how things stand when a call arrives.
type State struct {
	// Accepts reports whether the offer's worker would take the call.
	Accepts func(Offer) bool
	// Down holds the labels of controllers that cannot be reached.
	Down map[string]bool
}

// Candidates is the reference interpreter. It returns every offer that may be the one to take a call:
// several where the order is left to chance, the platform, latency or load, and none if the call must fail.
func (p Plan) Candidates(state State) []Offer {
	for _, stage := range p.Stages {
		if offers := state.among(stage.Order, stage.Blocks); len(offers) > 0 {
			return offers
		}
	}
	return nil
}

func (s State) among(order Strategy, nodes []Node) []Offer {
	var offers []Offer
	for _, node := range nodes {
		offers = append(offers, s.candidates(node)...)
		if order == BestFirst && len(offers) > 0 {
			break
		}
	}
	return offers
}

func (s State) candidates(n Node) []Offer {
	switch {
	case n.Offer != nil && s.Accepts(*n.Offer):
		return []Offer{*n.Offer}
	case n.Controller != "" && s.Down[n.Controller]:
		return s.among(Random, n.StandIns)
	default:
		return s.among(n.Order, n.Children)
	}
}
