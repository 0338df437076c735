package fakefaas

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// fission follows the router of fission/fission. Each function has a trigger at its name, for every method.
func (p *Platform) fission(w http.ResponseWriter, r *http.Request, clean string) {
	switch {
	// pkg/router/auth.go: health and the login need no token. Without authentication there is no login.
	case clean == "/router-healthz":
		p.answerHealth(w)
	case clean == "/auth/login" && r.Method == http.MethodPost && p.Secret != "":
		p.logIn(w, r)
	case p.Secret != "" && !p.acceptsToken(r):
		// pkg/router/auth.go: this comes before the route is looked up.
		http.Error(w, "unauthorized", http.StatusUnauthorized)
	case clean == "/_version":
		// pkg/apis/core/v1/validation.go keeps this path for the router.
		answer(w, http.StatusOK, object{})
	default:
		// pkg/router/functionHandler.go: under a trigger with no prefix, the function sees "/" and the query.
		p.run(w, r, clean[1:], "/")
	}
}

// logIn follows pkg/router/auth.go, with the field names of pkg/apis/core/v1/types.go.
func (p *Platform) logIn(w http.ResponseWriter, r *http.Request) {
	var login struct{ Username, Password string }
	if err := json.NewDecoder(r.Body).Decode(&login); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if login.Username+":"+login.Password != p.Secret {
		http.Error(w, "unauthorized", http.StatusUnauthorized)
		return
	}
	// charts/fission-all/values.yaml has the default life.
	now := time.Now()
	// The real router writes no spaces, which nothing should depend on.
	claims := fmt.Sprintf(`{"iss": "fission", "exp": %d, "nbf": %d}`,
		now.Add(cmp.Or(p.TokenLife, 2*time.Minute)).Unix(), now.Unix())
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusCreated)
	fmt.Fprintf(w, `{"accesstoken": %q, "tokentype": "Bearer"}`, p.sign([]byte(claims)))
}

func (p *Platform) sign(claims []byte) string {
	encode := base64.RawURLEncoding.EncodeToString
	signed := encode([]byte(`{"alg":"HS256","typ":"JWT"}`)) + "." + encode(claims)
	mac := hmac.New(sha256.New, []byte(p.Secret))
	mac.Write([]byte(signed))
	return signed + "." + encode(mac.Sum(nil))
}

func (p *Platform) acceptsToken(r *http.Request) bool {
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	_, rest, _ := strings.Cut(token, ".")
	encoded, _, _ := strings.Cut(rest, ".")
	payload, _ := base64.RawURLEncoding.DecodeString(encoded)
	var claims struct{ Exp int64 }
	return json.Unmarshal(payload, &claims) == nil && token == p.sign(payload) && time.Now().Unix() < claims.Exp
}
