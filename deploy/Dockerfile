# make package && docker build -f deploy/Dockerfile -t inlet build/package
FROM debian:stable-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/*
ADD inlet-*-linux-x86_64.tar.gz /opt/
RUN ln -s /opt/inlet-*/bin/inlet /usr/local/bin/inlet && useradd --create-home --uid 1000 inlet
USER 1000
WORKDIR /home/inlet
EXPOSE 8470
ENTRYPOINT ["inlet"]
