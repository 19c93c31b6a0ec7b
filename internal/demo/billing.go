package demo

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type payment struct {
	ID       string `json:"id"`
	Customer string `json:"customer"`
	Dollars  int    `json:"dollars"`
	Status   string `json:"status"`
}

type paymentList struct {
	Payments []payment `json:"payments"`
}

type paymentID struct {
	PaymentID string `json:"payment_id" jsonschema:"the id of a payment, such as pay-1"`
}

// ledger pretends to take payments. Its refunds last until the process ends.
type ledger struct {
	mu       sync.Mutex
	payments []payment
}

func billingHandler() http.Handler {
	l := &ledger{payments: []payment{{"pay-1", "Ada", 120, "paid"}, {"pay-2", "Grace", 4500, "paid"}}}
	server := mcp.NewServer(&mcp.Implementation{Name: "billing", Version: "1.0.0"}, nil)
	mcp.AddTool(server, &mcp.Tool{
		Name: "list_payments", Description: "List customers' payments and their status.",
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
	}, l.list)
	mcp.AddTool(server, &mcp.Tool{Name: "refund_payment", Description: "Refund a payment to the customer's card."}, l.refund)
	return sessionless(server)
}

func (l *ledger) list(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, paymentList, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return nil, paymentList{slices.Clone(l.payments)}, nil
}

func (l *ledger) refund(_ context.Context, _ *mcp.CallToolRequest, in paymentID) (*mcp.CallToolResult, payment, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.IndexFunc(l.payments, func(p payment) bool { return p.ID == in.PaymentID })
	if i < 0 {
		return nil, payment{}, fmt.Errorf("there is no payment %q", in.PaymentID)
	}
	l.payments[i].Status = "refunded"
	return nil, l.payments[i], nil
}
