# The image of `bulkhead serve` with the Kubernetes plugin. From the repository's root:
#
#   docker build --file deploy/kubernetes/Dockerfile --tag bulkhead .
#
# Guests don't run in this image, and theirs needs nothing of ours.
ARG GO_IMAGE=golang:1.26
FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /out/ ./cmd/bulkhead ./cmd/bulkhead-agent ./cmd/bulkhead-kubernetes

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/ /usr/local/bin/
ENV PATH=/usr/local/bin
USER 65532:65532
ENTRYPOINT ["bulkhead"]
