package client

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/intentd/intentd/intentd/api"
	apiv1 "github.com/intentd/intentd/intentd/api/v1"
	"github.com/intentd/intentd/intentd/container"
	"github.com/intentd/intentd/intentd/resolve"
	"github.com/intentd/intentd/vsockd/grant"
)

// carriedFolder keeps remote actors' files apart from local ones, whose prune would take them for orphans.
const carriedFolder = "carried"

// ActorDir is the folder of a remote actor's files, on the node that runs it.
func ActorDir(state, actorID string) (string, error) {
	if len(actorID) != grant.IDLength || strings.Trim(actorID, "0123456789abcdef") != "" {
		return "", fmt.Errorf("the server gave the actor the id %.80q, which can't name a folder", actorID)
	}
	return filepath.Join(state, carriedFolder, actorID), nil
}

// Start registers the calling process as an actor under an exported grant. Its files go in the state folder, which
// needs no key and no store.
func (c *Client) Start(ctx context.Context, state string, signedGrant []byte, command []string) (*container.Holder, error) {
	holder, _, err := c.carry(ctx, state, &apiv1.CarryRequest{Grant: signedGrant, Command: api.Each(command, api.Text)})
	return holder, err
}

// Resume claims the oldest actor of the grant's container that was suspended in this state folder, and whose id starts
// with actorID.
func (c *Client) Resume(ctx context.Context, state string, signedGrant []byte, actorID string) (*container.Holder, []byte, error) {
	request := &apiv1.CarryRequest{Grant: signedGrant, Resume: true}
	folders, _ := os.ReadDir(filepath.Join(state, carriedFolder)) // With none, the server says that no actor fits.
	for _, folder := range folders {
		if strings.HasPrefix(folder.Name(), actorID) {
			request.Sleepers = append(request.Sleepers, api.Text(folder.Name()))
		}
	}
	return c.carry(ctx, state, request)
}

func (c *Client) carry(ctx context.Context, state string, request *apiv1.CarryRequest) (*container.Holder, []byte, error) {
	node, err := os.Hostname()
	if err != nil {
		return nil, nil, err
	}
	request.Node = api.Text(node)
	asked := container.Uptime()
	m, err := c.nodes.Carry(ctx, request)
	if err != nil {
		return nil, nil, api.DecodeError(err)
	}
	admission := container.Admission{
		Hold: api.DecodeHold(m.Hold), Container: api.DecodeContainer(m.Container), Key: m.Key.GetEd25519(),
		Resumed: request.Resume, Manifest: m.Manifest,
	}
	dir, err := ActorDir(state, admission.Hold.Actor)
	if err != nil {
		return nil, nil, err
	}
	if admission.News, err = decodeNews(m.News, asked); err != nil {
		return nil, nil, err
	}
	start := time.Now()
	admission.Check = func(next *container.Grant) (err error) {
		next.Authority, err = resolve.OnNode(next.Authority, next.Env, next.Image, state, start)
		next.Expires = next.Authority.Expiry()
		return err
	}
	holder, err := container.NewHolder(source{c.nodes}, admission, dir)
	return holder, m.Manifest, err
}

// source is a holder's way to a server.
type source struct{ nodes apiv1.NodeServiceClient }

func (s source) Await(ctx context.Context, hold container.Hold, seen container.Position, patience time.Duration) (container.News, error) {
	patience = max(patience, 0)
	ctx, cancel := context.WithTimeout(ctx, patience+nodePatience)
	defer cancel()
	asked := container.Uptime()
	m, err := s.nodes.Await(ctx, &apiv1.AwaitRequest{
		Hold: api.EncodeHold(hold), Epoch: seen.Epoch, Head: seen.Head[:], Requests: seen.Requests, Patience: durationpb.New(patience),
	})
	if err != nil {
		return container.News{}, api.DecodeError(err)
	}
	return decodeNews(m, asked)
}

// decodeNews counts the lease from when it was asked for, however long the answer took.
func decodeNews(m *apiv1.News, asked time.Duration) (container.News, error) {
	lease := m.GetLease().AsDuration()
	if lease <= 0 || lease > container.MaxLease {
		return container.News{}, errors.New("the server gave no lease that this version accepts")
	}
	news := container.News{Request: container.Request(m.Request), Requests: m.Requests, LeaseEnd: asked + lease}
	if len(m.Grant) == 0 {
		return news, nil
	}
	news.Grant, news.Image = m.Grant, m.Image
	err := grant.Unmarshal(m.Env, &news.Env)
	return news, err
}

func (s source) Ticket(ctx context.Context, hold container.Hold, signedGrant []byte, nonce grant.Nonce, payload grant.Digest) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, nodePatience)
	defer cancel()
	ticket, err := s.nodes.SignTicket(ctx, &apiv1.TicketRequest{Hold: api.EncodeHold(hold), Grant: signedGrant, Nonce: nonce[:], Payload: payload[:]})
	return ticket.GetTicket(), api.DecodeError(err)
}

func (s source) Tell(ctx context.Context, hold container.Hold, progress container.Progress) error {
	ctx, cancel := context.WithTimeout(ctx, nodePatience)
	defer cancel()
	_, err := s.nodes.Tell(ctx, &apiv1.TellRequest{
		Hold: api.EncodeHold(hold), Entries: api.Each(progress.Entries, api.EncodeEntry), Event: string(progress.Event), Epoch: progress.Epoch,
		Notes: api.Each(progress.Notes, api.Text), Status: int32(progress.Status), Reason: api.Text(progress.Reason), Manifest: progress.Manifest,
	})
	return api.DecodeError(err)
}

func (source) Close() error { return nil }
