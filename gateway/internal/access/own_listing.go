package access

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/catalogue"
	"github.com/toolgate/toolgate/internal/fair"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/store"
)

// Lister reads a server's tools as one caller, in the background.
type Lister interface {
	ListOwnSoon(holder store.ListingHolder, endpoint *upstream.Endpoint, seen *catalogue.Snapshot, catalogueVersion int64)
}

// Definition returns what [Caller.Tools] yields for a name, or nil.
func (c *Caller) Definition(name string) []byte {
	if !c.Catalogue.Offers(name) || !c.Lists(c.Catalogue.Tool(name)) {
		return nil
	}
	return c.Catalogue.Definition(name)
}

// addOwnListing gives a caller whom the server can tell from others a catalogue with no data but its own.
func (c *Cache) addOwnListing(ctx context.Context, caller *Caller) (err error) {
	server, whole := caller.Server, caller.Catalogue
	if caller.Credential == uuid.Nil && !server.Personal() && !server.SendIdentity {
		return nil
	}
	caller.Catalogue, err = loadPart(c, caller, partKey{"shapes", server.ID}, server.CatalogueVersion, func() (shapes *catalogue.Snapshot, _ int, _ error) {
		fair.CPU.Run(caller.OrgID, func() { shapes = whole.Shapes() })
		return shapes, shapes.Bytes(), nil
	})
	if err != nil || caller.Endpoint == nil {
		return err
	}
	caller.Holder, caller.lister = caller.holder(), c.Lister
	caller.listing, err = query(ctx, c, caller.OrgID, func(ctx context.Context, tx *store.Tx) (store.OwnListing, error) {
		return tx.OwnListing(ctx, caller.Holder.ID)
	})
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	shapes, digest := caller.Catalogue, caller.listing.Digest
	own, err := loadPart(c, caller, partKey{listingPart, digest}, server.CatalogueVersion, func() (own *catalogue.Snapshot, _ int, _ error) {
		content, err := query(ctx, c, caller.OrgID, func(ctx context.Context, tx *store.Tx) ([]byte, error) {
			return tx.ListingContent(ctx, server.ID, digest)
		})
		if err == nil && content == nil {
			err = errListingReplaced
		}
		fair.CPU.Run(caller.OrgID, func() { own = shapes.WithListing(content) })
		return own, baseBytes + own.Bytes(), err
	})
	if err == nil {
		caller.Catalogue = own
	} else if errors.Is(err, errListingReplaced) {
		return nil // which was a change, so the caller will be read again
	}
	return err
}

const listingPart = "listing"

var errListingReplaced = errors.New("the listing was replaced while it was read")

func (c *Caller) holder() store.ListingHolder {
	holder := store.ListingHolder{ID: c.Credential, OrgID: c.OrgID, ServerID: c.ServerID}
	if c.Personal {
		holder.PersonalCredentialID = new(c.Credential)
		return holder
	}
	var person uuid.UUID
	if c.Server.SendIdentity && c.ObtainedByOwner {
		person = *c.OwnerID
	}
	holder.ID, holder.GrantID = store.Digest(c.GrantID[:], c.Credential[:], person[:], []byte(c.Server.URL)), new(c.GrantID)
	return holder
}

// ListIfOutdated reads the server's tools as this caller, if it can tell callers apart. It does not wait.
func (c *Caller) ListIfOutdated() {
	if c.lister != nil && !c.paused() && c.PolicyID != nil && c.Unconnected() == "" && catalogue.Outdated(c.listing, c.Server.CatalogueVersion) {
		c.lister.ListOwnSoon(c.Holder, c.Endpoint, c.Catalogue, c.Server.CatalogueVersion)
	}
}

// dropListings frees the listings that were built on a catalogue which has been replaced, and would keep it alive.
func (c *Cache) dropListings(id uuid.UUID, org *orgCache) {
	for key := range org.parts {
		if key.kind == listingPart {
			c.dropPart(id, org, key)
		}
	}
}
