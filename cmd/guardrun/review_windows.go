package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/review"
)

func listSessions(*cli.Context, *pipeline.Caller) ([]review.Summary, error) { return review.List() }

func showReview(*cli.Context, *pipeline.Caller) error {
	return hint.Wrap(errors.New("there is no review on Windows, where guardrun keeps no changes"), "guardrun audit --session last shows the decisions")
}
