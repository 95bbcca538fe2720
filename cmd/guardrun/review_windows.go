package main

import (
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/review"
)

func listSessions(_ *cli.Context, caller *pipeline.Caller) ([]review.Summary, error) {
	sessions, err := review.List()
	return slices.DeleteFunc(sessions, func(s review.Summary) bool { return caller != nil && s.ID != caller.Session }), err
}

func showReview(*cli.Context, *pipeline.Caller) error {
	return hint.Wrap(errors.New("there is no review on Windows, where guardrun keeps no changes"), "guardrun audit --session last shows the decisions")
}
