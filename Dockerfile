FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
# The lock also has the development tools and hashes, so it serves only to choose the versions.
RUN grep '^[a-z0-9]' requirements.lock | tr -d '\\' > /versions.txt \
    && python -m venv /app \
    && /app/bin/pip install --no-cache-dir --constraint /versions.txt .

FROM python:3.11-slim
COPY --from=build /app /app
RUN useradd --create-home desk && install -d -o desk -m 700 /data
USER desk
ENV PATH=/app/bin:$PATH DESK_DATA_DIR=/data HF_HOME=/data/models PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=2m CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["factdesk"]
CMD ["serve", "--host", "0.0.0.0"]
