package scale

// claim asks for up to limit of something, and gets a part of it.
type claim struct{ weight, limit, part float64 }

// divide shares capacity by weight. What one claim leaves goes to the others, again by weight.
func divide(capacity float64, claims []claim) {
	// level is the part for each unit of weight. It rises until no further claim asks for less than its part.
	level := 0.0
	for {
		left, weight := capacity, 0.0
		for _, c := range claims {
			if c.limit <= level*c.weight {
				left -= c.limit
			} else {
				weight += c.weight
			}
		}
		if weight == 0 || left/weight <= level {
			break
		}
		level = left / weight
	}
	for i, c := range claims {
		claims[i].part = min(c.limit, level*c.weight)
	}
}

// contest is a set of claims in two levels: those of tenants, and under each those of its functions.
type contest struct {
	tenants, functions []claim
	// ends says where each tenant's functions end.
	ends []int
}

// newContest takes seats that are grouped by tenant.
func newContest(seats []*seat) contest {
	c := contest{functions: make([]claim, len(seats))}
	for i, s := range seats {
		c.functions[i].weight = s.f.weight
		if i == len(seats)-1 || seats[i+1].f.tenant != s.f.tenant {
			c.tenants = append(c.tenants, claim{weight: s.f.tenantWeight})
			c.ends = append(c.ends, i+1)
		}
	}
	return c
}

func (c contest) of(tenant int) []claim {
	if tenant == 0 {
		return c.functions[:c.ends[0]]
	}
	return c.functions[c.ends[tenant-1]:c.ends[tenant]]
}

func (c contest) divide(capacity float64) {
	for t := range c.tenants {
		c.tenants[t].limit = 0
		for _, f := range c.of(t) {
			c.tenants[t].limit += f.limit
		}
	}
	divide(capacity, c.tenants)
	for t, tenant := range c.tenants {
		divide(tenant.part, c.of(t))
	}
}
