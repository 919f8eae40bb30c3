// Package pki makes a cluster's certificate authorities, and client certificates from them.
package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"time"

	"k8s.io/client-go/util/keyutil"
)

// SecretName is the name under which the store keeps a cluster's Authorities.
const SecretName = "authorities"

const (
	authorityLife = 10 * 365 * 24 * time.Hour
	// backdate lets hosts whose clocks lag the worker's accept a new certificate.
	backdate = 24 * time.Hour
)

// Pair is a certificate or public key, and its private key, in PEM.
type Pair struct {
	Public  []byte `json:"public"`
	Private []byte `json:"private"`
}

// Authorities are the keys that all control planes share. Everything else is derived from them on each host.
type Authorities struct {
	Cluster        Pair `json:"cluster"`
	FrontProxy     Pair `json:"frontProxy"`
	Etcd           Pair `json:"etcd"`
	ServiceAccount Pair `json:"serviceAccount"`
}

// Generate returns new Authorities, encoded for Decode. Names, key types and lifetimes are kubeadm's defaults.
func Generate() ([]byte, error) {
	var a Authorities
	for name, pair := range map[string]*Pair{"kubernetes": &a.Cluster, "front-proxy-ca": &a.FrontProxy, "etcd-ca": &a.Etcd} {
		key, err := rsa.GenerateKey(rand.Reader, 2048)
		if err != nil {
			return nil, err
		}
		template := certificate(pkix.Name{CommonName: name}, authorityLife)
		template.DNSNames = []string{name}
		template.KeyUsage |= x509.KeyUsageCertSign | x509.KeyUsageKeyEncipherment
		template.IsCA = true
		if *pair, err = sign(template, key, template, key); err != nil {
			return nil, err
		}
	}

	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	public, err := x509.MarshalPKIXPublicKey(key.Public())
	if err != nil {
		return nil, err
	}
	if a.ServiceAccount, err = encode("PUBLIC KEY", public, key); err != nil {
		return nil, err
	}
	return json.Marshal(a)
}

// Decode reads what Generate returned.
func Decode(data []byte) (*Authorities, error) {
	var a Authorities
	return &a, json.Unmarshal(data, &a)
}

// Digest returns the SHA-256 of the cluster's CA certificate, by which a host shows that it is a member.
func (a *Authorities) Digest() string { return fmt.Sprintf("%x", sha256.Sum256(a.Cluster.Public)) }

// Client issues a certificate that the API server takes for user, in group.
func (a *Authorities) Client(user, group string, life time.Duration) (Pair, error) {
	return issue(a.Cluster, pkix.Name{CommonName: user, Organization: []string{group}}, life)
}

// EtcdClient issues a certificate that etcd takes.
func (a *Authorities) EtcdClient(user string, life time.Duration) (Pair, error) {
	return issue(a.Etcd, pkix.Name{CommonName: user}, life)
}

func issue(authority Pair, subject pkix.Name, life time.Duration) (Pair, error) {
	ca, err := tls.X509KeyPair(authority.Public, authority.Private)
	if err != nil {
		return Pair{}, fmt.Errorf("read the cluster's CA: %w", err)
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Pair{}, err
	}
	template := certificate(subject, life)
	template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}
	return sign(template, key, ca.Leaf, ca.PrivateKey)
}

func certificate(subject pkix.Name, life time.Duration) *x509.Certificate {
	now := time.Now()
	return &x509.Certificate{
		Subject:               subject,
		NotBefore:             now.Add(-backdate),
		NotAfter:              now.Add(life),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		BasicConstraintsValid: true,
	}
}

func sign(template *x509.Certificate, key crypto.Signer, issuer *x509.Certificate, issuerKey crypto.PrivateKey) (Pair, error) {
	der, err := x509.CreateCertificate(rand.Reader, template, issuer, key.Public(), issuerKey)
	if err != nil {
		return Pair{}, err
	}
	return encode("CERTIFICATE", der, key)
}

func encode(kind string, public []byte, key crypto.Signer) (Pair, error) {
	private, err := keyutil.MarshalPrivateKeyToPEM(key)
	return Pair{Public: pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: public}), Private: private}, err
}
