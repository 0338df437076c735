package api

import (
	"fmt"
	"net/http"

	"tappet/internal/spec/access"
)

// Route is one request that the API answers, with who may make it.
type Route struct {
	Pattern string
	Needs
	Handler http.Handler
}

// Needs is the least that a route asks of a token. The zero value admits nobody.
type Needs struct {
	Role access.Role
	// Scoped admits a project's token too. The handler must then keep it to its project.
	Scoped bool
}

// What routes need. A project's token has only the first two.
var (
	ToRead    = Needs{access.Read, true}
	toDeploy  = Needs{access.Deploy, true}
	toScrape  = Needs{Role: access.Metrics}
	toOperate = Needs{Role: access.Operate}
	toAdmin   = Needs{Role: access.Admin}
)

func (r Route) guarded() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch principal, _ := PrincipalOf(request.Context()); {
		case !principal.Role.Includes(r.Role):
			refuse(w, Forbidden(
				fmt.Errorf("this needs the role %s, and the token %s has %s", r.Role, principal.Name, principal.Role)))
		case principal.Project != "" && !r.Scoped:
			refuse(w, Forbidden(fmt.Errorf("this is about the whole system, and the token %s is for the project %q",
				principal.Name, principal.Project)))
		default:
			r.Handler.ServeHTTP(w, request)
		}
	})
}
