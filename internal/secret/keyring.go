// Package secret seals credentials, and makes and checks passwords, tokens and protocol handles.
package secret

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
)

const (
	keySize       = 32
	keyIDSize     = 4
	formatVersion = 1
	headerSize    = 1 + keyIDSize
)

// ErrUnreadable says that a sealed value or a handle was altered, belongs elsewhere, or was made
// under a key that the ring lacks.
var ErrUnreadable = errors.New("the value cannot be opened with any key in TOOLGATE_SECRET_KEY")

// Keyring holds the installation's keys. The first makes new values; all of them open old ones.
type Keyring struct {
	keys []*key
}

// key holds one derived key for each purpose, so that no two purposes share one.
type key struct {
	header     []byte // format version and key id: the start of all that the key makes
	sealer     cipher.AEAD
	repeater   cipher.AEAD // sealer, with a nonce that is given
	handleMAC  []byte
	handleMask cipher.Block
	signing    []byte
	node       ed25519.PrivateKey
	identity   []byte
}

// NewKey returns a random key in the form that [ParseKeys] reads.
func NewKey() string {
	raw := make([]byte, keySize)
	rand.Read(raw)
	return base64.StdEncoding.EncodeToString(raw)
}

// ParseKeys reads a comma-separated list of base64 keys.
func ParseKeys(list string) (*Keyring, error) {
	const advice = "make one with: openssl rand -base64 32"
	if strings.TrimSpace(list) == "" {
		return nil, errors.New("TOOLGATE_SECRET_KEY is not set; " + advice)
	}
	ring := &Keyring{}
	for i, text := range strings.Split(list, ",") {
		raw, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
		if err != nil || len(raw) != keySize {
			return nil, fmt.Errorf("key %d of TOOLGATE_SECRET_KEY is not %d bytes in base64; %s", i+1, keySize, advice)
		}
		derived, err := deriveKey(raw)
		if err != nil {
			return nil, err
		}
		ring.keys = append(ring.keys, derived)
	}
	return ring, nil
}

func deriveKey(master []byte) (*key, error) {
	material, err := hkdf.Key(sha256.New, master, nil, "toolgate keys", 7*keySize)
	if err != nil {
		return nil, err
	}
	parts := slices.Collect(slices.Chunk(material, keySize))
	sealBlock, sealErr := aes.NewCipher(parts[1])
	mask, maskErr := aes.NewCipher(parts[2])
	if err := errors.Join(sealErr, maskErr); err != nil {
		return nil, err
	}
	sealer, sealErr := cipher.NewGCMWithRandomNonce(sealBlock)
	repeater, repeatErr := cipher.NewGCM(sealBlock)
	header := append([]byte{formatVersion}, parts[0][:keyIDSize]...)
	return &key{
		header: header, sealer: sealer, repeater: repeater, handleMask: mask, handleMAC: parts[3], signing: parts[4], node: ed25519.NewKeyFromSeed(parts[5]),
		identity: parts[6],
	}, errors.Join(sealErr, repeatErr)
}

// keyFor finds the key that made value, and returns what follows the header.
func (r *Keyring) keyFor(value []byte) (*key, []byte, error) {
	for _, k := range r.keys {
		if rest, ok := bytes.CutPrefix(value, k.header); ok {
			return k, rest, nil
		}
	}
	return nil, nil, ErrUnreadable
}

// Seal encrypts plain. The result opens only with the same row, so it cannot be moved to another.
func (r *Keyring) Seal(plain []byte, row string) []byte {
	k := r.keys[0]
	return k.sealer.Seal(slices.Clone(k.header), nil, plain, []byte(row))
}

// SealRepeatably is [Keyring.Seal] for a value that must come out the same each time. Its nonce is a
// keyed hash of the input, so two inputs never share one.
func (r *Keyring) SealRepeatably(plain []byte, row string) []byte {
	k := r.keys[0]
	nonce := k.tag(sealNonce, uuid.Nil, slices.Concat([]byte(row), []byte{0}, plain))[:k.repeater.NonceSize()]
	return k.repeater.Seal(slices.Concat(k.header, nonce), nonce, plain, []byte(row))
}

// Open reverses [Keyring.Seal].
func (r *Keyring) Open(sealed []byte, row string) ([]byte, error) {
	k, rest, err := r.keyFor(sealed)
	if err != nil {
		return nil, err
	}
	plain, err := k.sealer.Open(nil, nil, rest, []byte(row))
	if err != nil {
		return nil, ErrUnreadable
	}
	return plain, nil
}

// Reseal returns what [Keyring.Open] opens, under the first key.
func (r *Keyring) Reseal(sealed []byte, row string) ([]byte, error) {
	plain, err := r.Open(sealed, row)
	if err != nil {
		return nil, err
	}
	return r.Seal(plain, row), nil
}

// SealHeader is how every value under the first key starts.
func (r *Keyring) SealHeader() []byte { return slices.Clone(r.keys[0].header) }
