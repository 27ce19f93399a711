FROM rust:1.100-trixie AS build
RUN apt-get update && apt-get install -y --no-install-recommends binaryen
WORKDIR /src
COPY . .
RUN ./dev build

FROM debian:trixie-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates libssl3t64 zlib1g \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /var/lib/weir weir
COPY --from=build /src/target/release/weir /usr/local/bin/
USER 10001
ENV XDG_STATE_HOME=/var/lib
VOLUME /var/lib/weir
EXPOSE 8080
ENTRYPOINT ["weir"]
CMD ["serve", "--config", "/etc/weir/weir.toml", "--listen", "0.0.0.0:8080"]
