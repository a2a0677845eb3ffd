"""What a first run would do: download Delta's JARs and the encoder, and compile the parsers."""

import sys

from icrt_spark.errors import IcrtError
from icrt_spark.lake.session import spark_session
from icrt_spark.settings import load_settings
from icrt_spark.sources.jats.scan import scan
from icrt_spark.sources.wiki.site import Site
from icrt_spark.sources.wiki.wikitext import WikitextParser
from icrt_spark.vcp.encoder import load_encoder

if __name__ == "__main__":
    settings = load_settings()
    try:
        spark_session(settings)
        load_encoder(settings.train.encoder, "cpu")
    except IcrtError as error:
        sys.exit(f"Error: {error}")
    scan(b"<article/>")
    WikitextParser(Site(None, "en", {})).parse(["[[A link]]"])
