package pki

import (
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"slices"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/util/keyutil"
)

var authorities = sync.OnceValue(func() *Authorities { return must(Decode(must(Generate()))) })

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// leaf also checks that the key belongs to the certificate.
func leaf(p Pair) *x509.Certificate { return must(tls.X509KeyPair(p.Public, p.Private)).Leaf }

func TestAuthoritiesAreWhatKubeadmExpects(t *testing.T) {
	a := authorities()
	for name, pair := range map[string]Pair{"kubernetes": a.Cluster, "front-proxy-ca": a.FrontProxy, "etcd-ca": a.Etcd} {
		ca := leaf(pair)
		if err := ca.CheckSignatureFrom(ca); err != nil || !ca.IsCA || ca.Subject.CommonName != name {
			t.Errorf("%s is not a self-signed CA named %s (%v)", ca.Subject, name, err)
		}
		if ca.NotAfter.Before(time.Now().AddDate(9, 11, 0)) {
			t.Errorf("%s expires on %s", name, ca.NotAfter)
		}
	}
	private := must(keyutil.ParsePrivateKeyPEM(a.ServiceAccount.Private)).(*rsa.PrivateKey)
	if public := must(keyutil.ParsePublicKeysPEM(a.ServiceAccount.Public)); !private.PublicKey.Equal(public[0]) {
		t.Error("the service account keys are no pair")
	}
}

func TestClient(t *testing.T) {
	a, now := authorities(), time.Now()
	client := leaf(must(a.Client("ada", "admins", time.Hour)))
	if client.IsCA || client.Subject.CommonName != "ada" || !slices.Equal(client.Subject.Organization, []string{"admins"}) {
		t.Errorf("the subject is %s, and IsCA is %t", client.Subject, client.IsCA)
	}
	for name, test := range map[string]struct {
		ca    Pair
		at    time.Time
		usage x509.ExtKeyUsage
		valid bool
	}{
		"now":                  {a.Cluster, now, x509.ExtKeyUsageClientAuth, true},
		"where the clock lags": {a.Cluster, now.Add(-12 * time.Hour), x509.ExtKeyUsageClientAuth, true},
		"after its life":       {a.Cluster, now.Add(2 * time.Hour), x509.ExtKeyUsageClientAuth, false},
		"for a server":         {a.Cluster, now, x509.ExtKeyUsageServerAuth, false},
		"to etcd":              {a.Etcd, now, x509.ExtKeyUsageClientAuth, false},
	} {
		roots := x509.NewCertPool()
		roots.AddCert(leaf(test.ca))
		_, err := client.Verify(x509.VerifyOptions{Roots: roots, CurrentTime: test.at, KeyUsages: []x509.ExtKeyUsage{test.usage}})
		if (err == nil) != test.valid {
			t.Errorf("%s: got %v, want valid = %t", name, err, test.valid)
		}
	}
}

func TestClientNeedsACA(t *testing.T) {
	if _, err := new(Authorities).Client("ada", "admins", time.Hour); err == nil {
		t.Error("empty authorities issued a certificate")
	}
}
