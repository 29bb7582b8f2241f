# From the repository's root: docker build -f deploy/Dockerfile -t playhead:0.1.0 .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
RUN python -m venv /opt/playhead && /opt/playhead/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
COPY --from=build /opt/playhead /opt/playhead
RUN install -d -o 10001 -g 10001 /data
ENV PATH=/opt/playhead/bin:$PATH PLAYHEAD_HOST=0.0.0.0
USER 10001:10001
WORKDIR /data
EXPOSE 4317 4318
ENTRYPOINT ["playhead"]
CMD ["serve"]
