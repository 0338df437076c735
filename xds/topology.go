package xds

import (
	"tappet/policy"
	"tappet/xds/internal/model"
)

// Topology returns the members as this generation's plans see them.
func (c *Config) Topology() policy.Topology { return model.Topology(c.input.Members, c.input.Settings) }
