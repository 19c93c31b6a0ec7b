FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /toolgate ./cmd/toolgate

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /toolgate /toolgate
USER 65532:65532
ENV TOOLGATE_LISTEN=:8080
EXPOSE 8080
ENTRYPOINT ["/toolgate"]
CMD ["serve"]
