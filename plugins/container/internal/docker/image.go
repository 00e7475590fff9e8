package docker

import (
	"context"
	"fmt"
	"time"

	"github.com/containerd/errdefs"
	"github.com/dustin/go-humanize"
	"github.com/moby/moby/api/types/jsonstream"
	"github.com/moby/moby/client"
)

// image returns the image, after pulling it if the options say so. PullAlways pulls once in each worker.
func (d *Driver) image(
	ctx context.Context, daemon *client.Client, progress func(string),
) (client.ImageInspectResult, error) {
	found, err := daemon.ImageInspect(ctx, d.options.Image)
	missing := errdefs.IsNotFound(err) && d.options.Pull != PullNever
	if !missing && (d.options.Pull != PullAlways || d.pulled.Load()) {
		return found, err
	}
	if err := pull(ctx, daemon, d.options.Image, progress); err != nil {
		return found, fmt.Errorf("pull %s: %w", d.options.Image, err)
	}
	d.pulled.Store(true)
	return daemon.ImageInspect(ctx, d.options.Image)
}

func pull(ctx context.Context, daemon *client.Client, image string, progress func(string)) error {
	progress("pulling " + image)
	response, err := daemon.ImagePull(ctx, image, client.ImagePullOptions{})
	if err != nil {
		return err
	}
	defer response.Close()
	layers := map[string]jsonstream.Progress{}
	var reported time.Time
	for message, err := range response.JSONMessages(ctx) {
		switch {
		case err != nil:
			return err
		case message.Error != nil:
			return message.Error
		case message.Status == "Downloading" && message.Progress != nil:
			layers[message.ID] = *message.Progress
			if time.Since(reported) >= time.Second {
				reported = time.Now()
				progress("pulling " + image + ": " + downloaded(layers))
			}
		}
	}
	return nil
}

func downloaded(layers map[string]jsonstream.Progress) string {
	var done, total int64
	for _, layer := range layers {
		done, total = done+layer.Current, total+max(layer.Total, layer.Current)
	}
	return humanize.IBytes(uint64(done)) + " of " + humanize.IBytes(uint64(total))
}
