package store

import (
	"context"
	"crypto/sha256"
	"time"

	"github.com/google/uuid"
)

// ListingHolder is whom a server may list data of their own to: a person's credential, or else a grant
// with one credential and identity.
type ListingHolder struct {
	ID, OrgID, ServerID           uuid.UUID
	GrantID, PersonalCredentialID *uuid.UUID
}

// OwnListing names the definitions that a holder was last listed.
type OwnListing struct {
	Digest uuid.UUID
	// These are of the last time that all tools were listed, if they have been.
	CatalogueVersion *int64
	ListedAt         *time.Time
}

// OwnListing finds a holder's listing.
func (tx *Tx) OwnListing(ctx context.Context, holder uuid.UUID) (OwnListing, error) {
	return one[OwnListing](ctx, tx.conn, `SELECT digest, catalogue_version, listed_at FROM own_listings WHERE org_id = $1 AND id = $2`, tx.org, holder)
}

// ListingContent returns a listing's definitions, as a JSON array, or nothing if no holder has them any more.
func (tx *Tx) ListingContent(ctx context.Context, server, digest uuid.UUID) ([]byte, error) {
	return scalar[[]byte](ctx, tx.conn, `SELECT (SELECT definitions FROM listing_contents WHERE org_id = $1 AND server_id = $2 AND digest = $3)`, tx.org, server, digest)
}

// SaveOwnListing replaces a holder's listing, unless the organisation's would then pass maxBytes: in that case it has
// none. catalogueVersion is nil unless all tools were listed. The organisation must be locked.
func (tx *Tx) SaveOwnListing(ctx context.Context, h ListingHolder, definitions []byte, catalogueVersion *int64, maxBytes int) (changed bool, _ error) {
	digest := Digest(h.ServerID[:], definitions)
	before, err := scalar[*uuid.UUID](ctx, tx.conn, `SELECT (SELECT digest FROM own_listings WHERE org_id = $1 AND id = $2)`, tx.org, h.ID)
	if err != nil {
		return false, err
	}
	fits, err := scalar[bool](ctx, tx.conn, `SELECT EXISTS (SELECT FROM listing_contents WHERE org_id = $1 AND server_id = $2 AND digest = $3)
		OR (SELECT coalesce(sum(length(definitions) + 200), 0) FROM listing_contents WHERE org_id = $1) <= $4`, tx.org, h.ServerID, digest, maxBytes-len(definitions))
	if err != nil {
		return false, err
	} else if !fits {
		return before != nil, exec(ctx, tx.conn, `DELETE FROM own_listings WHERE org_id = $1 AND id = $2`, tx.org, h.ID)
	}
	err = exec(ctx, tx.conn, `
		WITH content AS (INSERT INTO listing_contents (org_id, server_id, digest, definitions) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING)
		INSERT INTO own_listings AS l (org_id, server_id, digest, id, grant_id, personal_credential_id, catalogue_version, listed_at)
		VALUES ($1, $2, $3, $5, $6, $7, $8, CASE WHEN $8::bigint IS NOT NULL THEN now() END)
		ON CONFLICT (id) DO UPDATE SET digest = $3, catalogue_version = coalesce($8, l.catalogue_version), listed_at = coalesce(excluded.listed_at, l.listed_at)`,
		tx.org, h.ServerID, digest, definitions, h.ID, h.GrantID, h.PersonalCredentialID, catalogueVersion)
	if err != nil || before != nil {
		return err == nil && *before != digest, err
	}
	// A grant speaks as its owner or as its agent. Any further listings are of credentials that it no longer has.
	return string(definitions) != "[]", exec(ctx, tx.conn, `DELETE FROM own_listings WHERE org_id = $1
		AND id IN (SELECT id FROM own_listings WHERE grant_id = $2 ORDER BY created_at DESC OFFSET 2)`, tx.org, h.GrantID)
}

// Digest is an id that stands for some content. All parts but the last must be of fixed length.
func Digest(parts ...[]byte) uuid.UUID {
	sum := sha256.New()
	for _, part := range parts {
		sum.Write(part)
	}
	return uuid.UUID(sum.Sum(nil)[:16])
}
