FROM docker.io/library/golang:1.26 AS build
COPY main.go /src/
RUN CGO_ENABLED=0 go build -o /app /src/main.go

FROM scratch
COPY --from=build /app /app
USER 65534
ENTRYPOINT ["/app"]
