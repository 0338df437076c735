package pki

import (
	"crypto/ecdsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"tappet/internal/util/atomicfile"
)

// A role's folder holds the first three. An authority's holds the first and the last.
const (
	caFile    = "ca.pem"
	certFile  = "cert.pem"
	keyFile   = "key.pem"
	caKeyFile = "ca-key.pem"
)

// files is the text of a role's folder.
type files struct{ cert, key, ca string }

func readFiles(dir string) (files, error) {
	var f files
	for _, file := range []struct {
		name string
		text *string
	}{{certFile, &f.cert}, {keyFile, &f.key}, {caFile, &f.ca}} {
		data, err := os.ReadFile(filepath.Join(dir, file.name))
		if err != nil {
			return files{}, err
		}
		*file.text = string(data)
	}
	return f, nil
}

// write replaces the files one at a time. A role that looks in between finds a mismatch and keeps what it has.
func (f files) write(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := atomicfile.Write(filepath.Join(dir, caFile), []byte(f.ca), 0o644); err != nil {
		return err
	}
	if err := atomicfile.Write(filepath.Join(dir, keyFile), []byte(f.key), 0o600); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, certFile), []byte(f.cert), 0o644)
}

func encodeCertificate(der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func encodeKey(key *ecdsa.PrivateKey) (string, error) {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})), err
}

// parseCertificates returns at least one. Unlike the standard library, it refuses a bundle that was cut short.
func parseCertificates(text string) ([]*x509.Certificate, error) {
	var certs []*x509.Certificate
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			return nil, fmt.Errorf("holds a %s, where only certificates belong", block.Type)
		}
		cert, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("holds a damaged certificate: %w", err)
		}
		certs = append(certs, cert)
	}
	if strings.Count(text, "-----BEGIN") != len(certs) {
		return nil, errors.New("holds an incomplete certificate")
	}
	if len(certs) == 0 {
		return nil, errors.New("holds no certificate")
	}
	return certs, nil
}

func poolOf(certs []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, cert := range certs {
		pool.AddCert(cert)
	}
	return pool
}
