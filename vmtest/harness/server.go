package harness

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/intentd/intentd/internal/must"
)

// Certify gives the user's servers a certificate for some addresses, and returns the file that clients must trust.
func (u *User) Certify(addresses ...string) string {
	u.t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	must.Pass(u.t, err)
	self := &x509.Certificate{Subject: pkix.Name{CommonName: "intentd"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour)}
	for _, address := range addresses {
		self.IPAddresses = append(self.IPAddresses, net.ParseIP(address))
	}
	certificate, err := x509.CreateCertificate(rand.Reader, self, self, public, private)
	must.Pass(u.t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must.Pass(u.t, err)
	must.Pass(u.t, os.WriteFile(u.tlsFile("key"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	must.Pass(u.t, os.WriteFile(u.tlsFile("cert"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600))
	return u.tlsFile("cert")
}

func (u *User) tlsFile(kind string) string { return filepath.Join(u.Home, kind+".pem") }

// Serve starts `intentd serve` with the certificate from Certify, and returns its URL once it listens.
func (u *User) Serve(listen string, flags ...string) (*Process, string) {
	u.t.Helper()
	server := u.Start(append([]string{"serve", "--listen", listen, "--tls-cert", u.tlsFile("cert"), "--tls-key", u.tlsFile("key")}, flags...)...)
	return server, regexp.MustCompile(`https://[\d.:]+`).FindString(server.Stderr.Await("}\n"))
}
