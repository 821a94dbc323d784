package files

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/draw"
	_ "image/gif" // for image.Decode
	"image/jpeg"
	"image/png"

	_ "golang.org/x/image/webp" // for image.Decode

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/config"
)

const (
	// The defaults are within every provider's limits, even with many images.
	defaultSide   = 2000
	defaultBase64 = 5_000_000

	maxPixels = 64_000_000
	maxPDF    = 10 << 20
)

// sniff names the kind of attachment that starts this way, if it is one. A
// file's name is no evidence.
func sniff(head []byte) (mime string) {
	starts := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	switch {
	case starts("\x89PNG\r\n\x1a\n"):
		return "image/png"
	case starts("\xff\xd8\xff"):
		return "image/jpeg"
	case (starts("GIF87a") || starts("GIF89a")) && bytes.IndexByte(head, 0) >= 0:
		return "image/gif"
	case starts("RIFF") && len(head) > 12 && string(head[8:12]) == "WEBP":
		return "image/webp"
	case starts("%PDF-"):
		return chat.PDF
	}
	return ""
}

// checkPDF refuses what a provider would, since a refusal there would come back
// with every later request.
func checkPDF(data []byte) error {
	const remedy = "; extract its text with a command such as pdftotext"
	switch {
	case len(data) > maxPDF:
		return errors.New("this PDF is over the limit of 10 MiB" + remedy)
	case !bytes.Contains(data[max(0, len(data)-2048):], []byte("%%EOF")):
		return errors.New("this PDF is damaged or cut short" + remedy)
	case bytes.Contains(data, []byte("/Encrypt ")) || bytes.Contains(data, []byte("/Encrypt<")):
		return errors.New("this PDF is encrypted" + remedy)
	}
	return nil
}

// Picture is an image that a provider will accept.
type Picture struct {
	MIME           string
	Data           []byte
	Size, Original image.Point
}

// These refusals follow from the user's settings.
var (
	errNoResize = errors.New("this image is over the limits in attachment.image, and auto_resize is off")
	errNoFit    = errors.New("this image cannot be made to fit attachment.image.max_base64_bytes")
)

// FitAttachment is [FitImage] for a file that a user or a plugin attaches. It refuses only what the
// limits forbid. A PDF or an image that cannot be decoded here, such as HEIC, is left for the provider to judge.
func FitAttachment(file chat.File, limits config.Attachment) (chat.File, error) {
	switch p, err := FitImage(file.Data, limits); {
	case err == nil:
		file.MIME, file.Data = p.MIME, p.Data
	case errors.Is(err, errNoResize) || errors.Is(err, errNoFit):
		return chat.File{}, err
	}
	return file, nil
}

// FitImage checks that data is a whole PNG, JPEG, GIF or WebP image, and shrinks
// it if it is over the limits.
func FitImage(data []byte, limits config.Attachment) (Picture, error) {
	header, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return Picture{}, fmt.Errorf("this image is damaged (%w)", err)
	}
	if pixels := header.Width * header.Height; pixels <= 0 || pixels > maxPixels {
		return Picture{}, fmt.Errorf("this image is %dx%d, outside the limit of 64 megapixels; resize it with a command", header.Width, header.Height)
	}
	img, _, err := image.Decode(bytes.NewReader(data))
	if err != nil || img.Bounds().Empty() {
		return Picture{}, errors.New("this image is damaged, cut short or of a kind that cannot be shown; convert it to PNG with a command")
	}
	size := img.Bounds().Size()
	p := Picture{MIME: "image/" + format, Data: data, Size: size, Original: size}
	l := limits.Image
	scale := min(1, float64(cmp.Or(l.MaxWidth, defaultSide))/float64(size.X), float64(cmp.Or(l.MaxHeight, defaultSide))/float64(size.Y))
	maxBytes := base64.StdEncoding.DecodedLen(cmp.Or(l.MaxBase64Bytes, defaultBase64))
	switch fits := scale == 1 && len(data) <= maxBytes; {
	case fits && format != "gif": // some providers refuse animation
		return p, nil
	case !fits && !l.AutoResize:
		return Picture{}, errNoResize
	}
	for ; scale*float64(max(size.X, size.Y)) >= 1; scale *= 0.7 {
		p.Size = image.Pt(max(1, int(float64(size.X)*scale+0.5)), max(1, int(float64(size.Y)*scale+0.5)))
		img = shrink(img, p.Size)
		if p.MIME, p.Data, err = encode(img, format == "jpeg", maxBytes); err != nil || len(p.Data) <= maxBytes {
			return p, err
		}
	}
	return Picture{}, errNoFit
}

// encode prefers PNG, which keeps text sharp, unless the image is a photograph
// or too large that way.
func encode(img image.Image, photo bool, maxBytes int) (mime string, data []byte, err error) {
	var out bytes.Buffer
	if !photo {
		encoder := png.Encoder{CompressionLevel: png.BestSpeed}
		if err := encoder.Encode(&out, img); err != nil || out.Len() <= maxBytes {
			return "image/png", out.Bytes(), err
		}
		out.Reset()
	}
	flat := image.NewRGBA(img.Bounds())
	draw.Draw(flat, flat.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(flat, flat.Rect, img, flat.Rect.Min, draw.Over)
	err = jpeg.Encode(&out, flat, &jpeg.Options{Quality: 85})
	return "image/jpeg", out.Bytes(), err
}

// shrink averages the pixels that fall on each new one. It works a row at a
// time, where the usual scalers need 32 bytes for each pixel in between.
func shrink(src image.Image, size image.Point) *image.RGBA {
	from := src.Bounds()
	dst := image.NewRGBA(image.Rectangle{Max: size})
	row := image.NewRGBA(image.Rect(0, 0, from.Dx(), 1))
	sums, counts := make([]int, 4*size.X), make([]int, size.X)
	for y := range size.Y {
		clear(sums)
		clear(counts)
		for srcY := y * from.Dy() / size.Y; srcY < (y+1)*from.Dy()/size.Y; srcY++ {
			draw.Draw(row, row.Rect, src, from.Min.Add(image.Pt(0, srcY)), draw.Src)
			for srcX := range from.Dx() {
				x := srcX * size.X / from.Dx()
				counts[x]++
				for c := range 4 {
					sums[4*x+c] += int(row.Pix[4*srcX+c])
				}
			}
		}
		for i, sum := range sums {
			dst.Pix[y*dst.Stride+i] = uint8(sum / counts[i/4])
		}
	}
	return dst
}
