name: pillow
version: "11.1.0"
description: Pillow, with JPEG, PNG, WebP, FreeType and color management
maturity: tested
source:
  debian: pillow
  suite: trixie
packages:
  build: [libfreetype-dev, libjpeg-dev, liblcms2-dev, libwebp-dev, pkg-config, zlib1g-dev]
test:
  - python: |
      import io
      from PIL import Image, features

      assert all(features.check(name) for name in ("jpg", "zlib", "webp", "freetype2", "littlecms2"))
      for kind in ("JPEG", "PNG", "WEBP"):
          file = io.BytesIO()
          Image.new("RGB", (32, 32), (200, 40, 40)).save(file, kind)
          red, green, blue = Image.open(file).resize((8, 8)).getpixel((4, 4))
          assert abs(red - 200) < 8 and abs(green - 40) < 8, kind
